package main

import "testing"

func TestDryRunList(t *testing.T) {
	term := newTerminal(t)
	term.run("dry-run list")
	term.run("dry-run list -A")
	term.run("dry-run list --all --all-namespaces -ocsv")
	term.run("dry-run list -A --label-selector team=front --no-headers")
	term.run("dry-run list web -o yaml")
	term.run("dry-run list -o name")
	term.run("dry-run list -A -o jsonpath-as-json={.items[*].spec.dryRun}")
	term.run("dry-run list -n empty")
	term.run("dry-run list gone")
	term.run("dry-run list -o xml")
	term.run("dry-run list -l a=(")
}

func TestDryRunSwitch(t *testing.T) {
	term := newTerminal(t)
	term.run("dry-run enable web")
	term.run("dry-run enable --all")
	term.run("dry-run disable -A -l team=front")
	term.run("dry-run disable queue gone")

	term.run("dry-run enable")
	term.run("dry-run enable -A")
	term.run("dry-run enable -l", " ")
	term.run("dry-run enable web -A")
	term.run("dry-run enable -l team=none")

	term.forbid("patch", "watermarkpodautoscalers", "bank")
	term.run("dry-run enable -A --all")
}

func TestDryRunRevert(t *testing.T) {
	term := newTerminal(t)
	term.run("dry-run enable -A --all")
	term.run("dry-run revert -f testdata/saved.csv")
	term.pipe("shop,web,enabled\n", "dry-run revert")
	term.pipe("shop,gone,enabled\nshop,web,disabled\n", "dry-run revert -f -")

	term.pipe("shop,web,enabled\nshop,queue,disbled\n", "dry-run revert")
	term.pipe("shop,web,enabled\nbank,ledger,enabled\n", "dry-run revert -n shop")
	term.run("dry-run revert")
	term.run("dry-run revert saved.csv")
	term.run("dry-run revert --csv-file absent.csv")
}
