# Copy this to .github/workflows/cpprewrite.yml. Then set the repository variable
# CPPREWRITE_SOURCE to what pip should install: git+URL@COMMIT.
name: cpprewrite

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  overflow:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
      # In a private repository, the upload also needs this.
      actions: read
    steps:
      - uses: actions/checkout@v4
        with:
          # --since needs the commit where the branches parted.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        env:
          SOURCE: ${{ vars.CPPREWRITE_SOURCE }}
        run: pip install "$SOURCE"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/cpprewrite
          key: cpprewrite-${{ github.sha }}
          restore-keys: cpprewrite-

      - name: Annotate the changed lines
        if: github.event_name == 'pull_request'
        run: cpprewrite check --since "origin/$GITHUB_BASE_REF" --format github

      - name: Report on the whole tree
        if: github.event_name == 'push'
        run: cpprewrite check --format sarif --exit-zero > cpprewrite.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: github.event_name == 'push'
        with:
          sarif_file: cpprewrite.sarif
