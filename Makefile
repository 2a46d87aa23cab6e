# Every target installs what it needs into .venv first.
PYTHON ?= python3
BIN := .venv/bin
BUILD := $(BIN)/jupyter-book build . --all --warningiserror --nitpick --keep-going
PORT ?= 8000

.PHONY: book test lab sync lint soundness test-browser pdf site serve clean

book: .venv/installed-book  ## Prove every step and build _build/html
	rm -rf _build/html
	$(BUILD)

test: .venv/installed  ## Run the tests, and every notebook against its saved output
	$(BIN)/pytest
	$(BIN)/pytest --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg chapters

lab: .venv/installed  ## Open your own copies of the chapters, in notebooks/, in JupyterLab
	$(BIN)/python -m booktools lab

sync: .venv/installed  ## Rewrite every chapter's notebook from its Markdown
	$(BIN)/python -m booktools sync

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

soundness: .venv/installed  ## Set the prover against the evaluator on every mutant of the book, and on random claims
	$(BIN)/python -m tests.soundness.attack

pdf: .venv/installed-book  ## Build _build/latex/mlebook.pdf (needs TeX)
	$(BIN)/python -m booktools needs tex
	$(BUILD) --builder latex
	$(BIN)/python -m booktools typeset

site: .venv/installed-book  ## Build _build/site: the book, the PDF and the checker in the page (needs TeX and npm)
	$(BIN)/python -m booktools needs tex npm
	$(MAKE) book pdf
	$(BIN)/python -m booktools site

serve: .venv/installed-book  ## Serve _build/site on localhost
	test -d _build/site || $(MAKE) site
	$(BIN)/python -m http.server $(PORT) --bind 127.0.0.1 --directory _build/site

test-browser: .venv/installed-dev site  ## Test the book, the site and JupyterLab in browsers (needs Chromium and Firefox)
	$(BIN)/pytest tests/browser

clean:
	rm -rf _build

.venv/installed-book: requirements-book.txt pyproject.toml
.venv/installed: requirements.txt .venv/installed-book
.venv/installed-dev: requirements-dev.txt .venv/installed

.venv/installed-book .venv/installed .venv/installed-dev:
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $(firstword $^)
	touch $@
