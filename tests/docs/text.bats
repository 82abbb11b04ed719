#!/usr/bin/env bats
# The manual's form and links, and the checker itself.
# shellcheck disable=SC2016 # Markdown

load ../support/scenario

setup() { cd "$SOURCE_DIR" || return; }
manual() { bounded python3 -B "$SOURCE_DIR/tests/docs/manual.py" "$@"; }

@test "every page is listed, and every block is run or says why not" { manual form; }
@test "links lead somewhere" { manual links; }
@test "what the manual quotes from a command is current" { manual outputs; }

@test "the checker finds each kind of fault" {
    mkdir "$BATS_TEST_TMPDIR/docs" && cd "$BATS_TEST_TMPDIR"
    echo '[a](docs/absent.md) [b](#nowhere)' >README.md
    printf '%s\n' '# Title' '' '    indented' '' '```c' 'int;' '```' '<!-- output of: echo new -->' '```text' old '```' \
        '```console' '$ echo one' two '```' '```sh' false true '```' >docs/page.md
    run -1 manual form
    [[ $output == *"does not list"*"page.md:3: put"*"page.md:5: give"* ]]
    run -1 manual links
    [[ $output == *"no docs/absent.md"*"no #nowhere" ]]
    run -1 manual outputs
    manual update
    grep -qx new docs/page.md
    run -1 manual run docs/page.md bash
    [[ $output == *'page.md:12: no line `two`'*"page.md:16: this failed"* ]]
}
