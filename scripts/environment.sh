# Sourced by the other scripts. `use_environment EXTRAS` puts a virtual environment with this
# checkout installed on PATH, creating it if need be. MIGRATE_VENV moves it; PYTHON picks the Python.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

use_environment() {
  local venv=${MIGRATE_VENV:-$PWD/.venv} package=".${1:+[$1]}"
  local stamp=$venv/migrate-installed wanted
  wanted="$PWD $(cksum < pyproject.toml)"
  [ -x "$venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$venv"
  export PATH=$venv/bin:$PATH
  [ "$(head -n 1 "$stamp" 2> /dev/null)" = "$wanted" ] || echo "$wanted" > "$stamp"
  if ! grep -qxF "$package" "$stamp"; then
    echo "Installing $package into $venv" >&2
    python -m pip install --quiet --editable "$package"
    echo "$package" >> "$stamp"
  fi
}
