# `files` selects every language: pre-commit has no file type for .hip or .sycl.
- id: migrate
  name: migrate fix
  description: Mend what is broken or deprecated, and move to AT_DISPATCH_V2 and public names.
  entry: torch-migrate fix
  language: python
  files: &sources (?i)((^|/)(CMakeLists\.txt|(GNU)?Makefile(\.\w+)?)|\.(cmake|mk|mak|cpp|cc|cxx|c\+\+|cppm|ixx|h|hh|hpp|hxx|h\+\+|inl|inc|ipp|tpp|tcc|txx|c|cu|cuh|hip|mm|mu|muh|mlu|sycl|xpu|py|pyi|pyw|ipynb))$
  require_serial: true
- id: migrate-repair
  name: migrate repair
  description: Mend only what breaks, or is deprecated, on the newest supported torch.
  entry: torch-migrate repair
  language: python
  files: *sources
  require_serial: true
- id: migrate-check
  name: migrate check
  description: Report what is broken or outdated on the supported torch releases, and change nothing.
  entry: torch-migrate check
  language: python
  files: *sources
  require_serial: true
