PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo test lint bench lock samples check-install check-oldest check-newest

install: $(READY)

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "playalike needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

$(BIN)/uv:
	$(MAKE) install

demo: $(READY)
	$(BIN)/playalike demo -o demo

# Many tests start a process, which would compile our sources again if bytecode is not being written.
# A third worker uses the time that the others spend waiting for servers and browsers.
test: $(READY)
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses 3 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry src
	$(BIN)/gdlint clients/godot examples/godot

# SOURCE is wheel or git. ON is the Python to install for.
SOURCE ?= wheel
ON ?= $(BIN)/python
CHECK = $(BIN)/python .ci/check_install.py --source $(SOURCE) --python $(ON)

check-install: $(READY)
	$(CHECK)

check-oldest check-newest: check-%: $(READY)
	$(CHECK) --versions $*

samples: $(READY)
	PYTHONPATH=tests $(BIN)/python -m stored.make

bench: $(READY)
	$(BIN)/python -m pip install --quiet --requirement benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(ONLY)

# The dev extra takes in all the others but gpu, which is gigabytes.
lock: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate --quiet -o requirements.lock
