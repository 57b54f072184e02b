PYTHON ?= python3
VENV := .venv
PIP := $(VENV)/bin/python -m pip install --quiet --no-compile
WORKERS := --numprocesses=auto --maxprocesses=8 --dist=worksteal
PRINT_EXTRA := from gparray._backends.cuda.discovery import probe_driver; \
	print(end=probe_driver().extra or "")

.PHONY: demo test libraries lint

# Each core has a worker already, so threads in BLAS would only wait for each other.
test libraries: export OMP_NUM_THREADS = 1
test libraries: export OPENBLAS_NUM_THREADS = 1

demo: $(VENV)/installed
	$(VENV)/bin/python examples/demo.py

test: $(VENV)/installed-tests
	$(VENV)/bin/python -m pytest -q -n auto --maxprocesses 8

# The suites of scikit-learn and SciPy, on the default device or on DEVICE.
libraries: $(VENV)/installed-tests
	$(VENV)/bin/python -m conformance.libraries sklearn $(DEVICE) $(WORKERS)
	$(VENV)/bin/python -m conformance.libraries scipy $(DEVICE) $(WORKERS)

lint: $(VENV)/installed-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache --no-logo

# The file holds the extra that fits this machine's driver, and is empty without a GPU.
$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	$(PIP) --editable .
	$(VENV)/bin/python -c '$(PRINT_EXTRA)' > $(VENV)/extra
	if [ -s $(VENV)/extra ]; then $(PIP) --editable ".[$$(cat $(VENV)/extra)]"; fi
	mv $(VENV)/extra $@

# With a GPU, its extra has brought CuPy and NVRTC already.
$(VENV)/installed-tests: $(VENV)/installed
	$(PIP) --group test $$([ -s $< ] || echo --group nvrtc)
	touch $@

$(VENV)/installed-lint: $(VENV)/installed
	$(PIP) --group lint
	touch $@
