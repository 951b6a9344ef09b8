package guides

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	prompt    = regexp.MustCompile(`(?m)^\$ `)
	fileName  = regexp.MustCompile(`\A# (\S+\.yaml)\n`)
	// figure is a number, with any unit, a duration or a time. A time of today is printed without its date.
	figure = regexp.MustCompile(`(?:\d{4}-\d\d-\d\d )?\d(?:[\w,.:-]*\w)?`)
)

// step is either a file to save or a command to run.
type step struct {
	file, content string
	command       string
	// shown has lines that the command must print, in this order.
	shown []string
}

// stepsOf reads a guide's code blocks. One of yaml is a file, named in its first line, and one of sh
// has a command in each line. One of console has commands after "$ ", each followed by some of its output.
func stepsOf(t *testing.T, page string) (steps []step) {
	t.Helper()
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; {
		case language == "yaml" && fileName.MatchString(text):
			steps = append(steps, step{file: fileName.FindStringSubmatch(text)[1], content: text})
		case language == "sh":
			for command := range strings.Lines(text) {
				steps = append(steps, step{command: strings.TrimSpace(command)})
			}
		case language == "console" && strings.HasPrefix(text, "$ "):
			for _, exchange := range prompt.Split(text, -1)[1:] {
				lines := strings.Split(strings.TrimSpace(exchange), "\n")
				steps = append(steps, step{command: lines[0], shown: lines[1:]})
			}
		default:
			t.Fatalf("this block is neither commands nor a named file, so nothing would check it:\n%s", block[0])
		}
	}
	if !slices.ContainsFunc(steps, func(s step) bool { return len(s.shown) > 0 }) {
		t.Fatal("the guide shows no output")
	}
	return steps
}

// firstMissing returns the first of the lines that the output lacks, or "". Figures,
// spacing and line breaks may differ, and "…" stands for any text.
func firstMissing(shown []string, output string) string {
	blur := func(text string) string { return strings.Join(strings.Fields(figure.ReplaceAllString(text, "0")), " ") }
	rest := blur(output)
	for _, line := range shown {
		for part := range strings.SplitSeq(line, "…") {
			var found bool
			if _, rest, found = strings.Cut(rest, blur(part)); !found {
				return line
			}
		}
	}
	return ""
}

func TestOnlyFiguresAndSpacingMayDiffer(t *testing.T) {
	const output = "NAME   SAVING\nweb    1,204.50 since 2027-03-01T09:00:42Z,\n       for 4m2s\napi    none\n"
	for shown, want := range map[string]string{
		"NAME SAVING\nweb 7 since 09:00, for 1h": "",
		"web … for 1h\n…\n\napi none":            "",
		"since 2027-01-01 16:30:00, for 1h":      "",
		"web none":                               "web none",
		"api 7":                                  "api 7",
		"api none\nweb 7":                        "web 7",
	} {
		if got := firstMissing(strings.Split(shown, "\n"), output); got != want {
			t.Errorf("of %q, %q is missing; want %q", shown, got, want)
		}
	}
}
