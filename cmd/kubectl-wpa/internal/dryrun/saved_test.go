package dryrun

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const plain = "shop,web,enabled\nbank,ledger.v2,disabled\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"as printed":        plain,
		"PowerShell":        utf16,
		"Excel":             "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"quoted, joined":    "\ufeff\"shop\",\"web\",\"enabled\"\r\n\ufeff\"bank\",\"ledger.v2\",\"disabled\"\r\n",
		"Excel's, joined":   "\ufeffshop,web,enabled\r\n\ufeffbank,ledger.v2,disabled\r\n\x1a",
		"Excel for Mac":     strings.ReplaceAll(plain, "\n", "\r"),
		"semicolons":        "sep=;\n" + strings.ReplaceAll(plain, ",", ";"),
		"tabs":              strings.ReplaceAll(plain, ",", "\t"),
		"quoted":            `"shop", "web", "enabled"` + "\n" + `"bank","ledger.v2","disabled"`,
		"typed":             "# before the move; enabled, mostly\n shop , web , Enabled \n\nbank,\u00a0ledger.v2,FALSE",
		"empty cells":       "shop,web,enabled,,\n,,,,\nbank,ledger.v2,disabled,,\n",
		"title and header":  "Saved in March, by ops\n\nNamespace;Name;Dry run\n" + strings.ReplaceAll(plain, ",", ";"),
		"columns moved":     "dryRun,note,name,namespace\ntrue,\"ask Ana, or Bo\",web,shop\nfalse,,ledger.v2,bank\n",
		"two files, joined": "shop,web,enabled\nnamespace,name,dry-run\n" + plain,
	} {
		t.Run(name, func(t *testing.T) {
			saved, err := readSaved(strings.NewReader(file))
			var got []string
			for _, entry := range saved {
				got = append(got, fmt.Sprintf("%s %s", entry.wpa, entry.mode))
			}
			if err != nil || strings.Join(got, ", ") != "shop/web enabled, bank/ledger.v2 disabled" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestFilesThatAreRefused(t *testing.T) {
	for _, test := range []struct{ file, want string }{
		{"namespace,name,dry-run\n", "lists no WPA"},
		{plain + "shop,cart\n", `line 3: "shop,cart" is not of the form`},
		{plain + "shop,cart,enabled,disabled\n", "line 3"},
		{plain + "shop,cart,\"enabled\n", "line 3"},
		{plain + ",cart,enabled\n", `line 3: "" is not a namespace's name`},
		{plain + "shop,Cart,enabled\n", `"Cart" is not a WPA's name`},
		{plain + "shop,cart,yes\n", `"yes" is neither enabled nor disabled`},
		{plain + "shop,web,disabled\n", "line 3 has shop/web disabled, but line 1 has it enabled"},
		{"shop,cart,enabeld\nnamespace,name,dry-run\n" + plain, `line 1: "enabeld"`},
		{"namespace,name,enabled?\nshop,web,true\n", `no column "dry-run"`},
		{"NAME   DRY-RUN\nweb    enabled\n", "is not of the form namespace,name,enabled|disabled"},
		{"PK\x03\x04\x00\x00", "not text"},
		{strings.Repeat(plain, maxFileBytes/len(plain)+1), "limit of 8 MiB"},
	} {
		saved, err := readSaved(strings.NewReader(test.file))
		if saved != nil || err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.80q: got %d entries and %v, want an error with %q", test.file, len(saved), err, test.want)
		}
	}
}
