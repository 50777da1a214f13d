"""The parts of `migrate add-dtype`: which dispatches it means, their fix, and what to warn of."""
