PYTHON ?= python3
VENV := .venv
PIP := $(VENV)/bin/python -m pip install --quiet --no-compile
WORKERS := --numprocesses=auto --maxprocesses=8 --dist=worksteal
CYTHON_SOURCES := $(shell find gparray -name '*.pyx' -o -name '*.pxd')
# Prints what the extra that fits this machine's GPU requires, and nothing without a GPU.
PRINT_EXTRA := import tomllib; from gparray._backends.cuda.discovery import probe_driver; \
	extras = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]; \
	print(*extras.get(probe_driver().extra, ()), sep="\n", end="")

.PHONY: build demo test libraries lint

# Each core has a worker already, so threads in BLAS would only wait for each other.
test libraries: export OMP_NUM_THREADS = 1
test libraries: export OPENBLAS_NUM_THREADS = 1

build: $(VENV)/built

demo: build
	$(VENV)/bin/python examples/demo.py

test: build $(VENV)/installed-tests
	$(VENV)/bin/python -m pytest -q -n auto --maxprocesses 8

# The suites of scikit-learn and SciPy, on the default device or on DEVICE.
libraries: build $(VENV)/installed-tests
	$(VENV)/bin/python -m conformance.libraries sklearn $(DEVICE) $(WORKERS)
	$(VENV)/bin/python -m conformance.libraries scipy $(DEVICE) $(WORKERS)

lint: $(VENV)/installed-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	PATH="$(VENV)/bin:$$PATH" cython-lint $(CYTHON_SOURCES)
	$(VENV)/bin/python .ci/check_imports.py

# Installing compiles the Cython modules in place. The file is empty without a GPU.
$(VENV)/installed: pyproject.toml setup.py
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	$(PIP) --group build
	$(PIP) --no-build-isolation --editable .
	$(VENV)/bin/python -c '$(PRINT_EXTRA)' > $(VENV)/extra
	if [ -s $(VENV)/extra ]; then $(PIP) --requirement $(VENV)/extra; fi
	mv $(VENV)/extra $@
	touch $(VENV)/built

$(VENV)/built: $(CYTHON_SOURCES) | $(VENV)/installed
	$(VENV)/bin/python setup.py --quiet build_ext --inplace
	touch $@

# With a GPU, its extra has brought CuPy and NVRTC already.
$(VENV)/installed-tests: $(VENV)/installed
	$(PIP) --group test $$([ -s $< ] || echo --group nvrtc)
	touch $@

$(VENV)/installed-lint: $(VENV)/installed
	$(PIP) --group lint
	touch $@
