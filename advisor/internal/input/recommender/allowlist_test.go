package recommender

import (
	"testing"

	"github.com/spf13/pflag"
)

func TestAllowList(t *testing.T) {
	list, err := newAllowList([]string{"https://advice.test/v1/", "http://plain.test:8080"})
	if err != nil {
		t.Fatal(err)
	}
	const notAllowed, climbs, malformed = "not allowed", `has ".."`, "not of the form"
	for url, want := range map[string]string{
		"https://advice.test/v1":                  "",
		"HTTPS://Advice.Test:443/v1/web?window=5": "",
		"https://user:word@advice.test//./v1/web": "",
		"http://plain.test:8080/anything":         "",
		"https://advice.test":                     notAllowed,
		"https://advice.test/v10":                 notAllowed,
		"https://advice.test/V1":                  notAllowed,
		"https://advice.test/v1%2Fweb":            notAllowed,
		"http://advice.test:443/v1":               notAllowed,
		"https://advice.test:8443/v1":             notAllowed,
		"https://advice.test.other.test/v1":       notAllowed,
		"https://advice.test@other.test/v1":       notAllowed,
		"http://plain.test":                       notAllowed,
		"https://advice.test/v1/../admin":         climbs,
		"https://advice.test/v1/%2e%2e%2fadmin":   climbs,
		"https://advice.test/v1/..;/admin":        climbs,
		`https://advice.test/v1/..\admin`:         climbs,
		"advice.test/v1":                          malformed,
		"ftp://advice.test/v1":                    malformed,
		"https:///v1":                             malformed,
		"":                                        malformed,
	} {
		t.Run(url, func(t *testing.T) {
			called, err := parseEndpoint(url)
			if err == nil {
				_, err = list.entryFor(called)
			}
			expectError(t, err, want)
		})
	}
}

func TestFlagsAreValidated(t *testing.T) {
	for argument, want := range map[string]string{
		"--recommender-allowed-url=https://advice.test/a,b": "",
		"--recommender-allowed-url=advice.test":             "--recommender-allowed-url number 1 is not of the form",
		"--recommender-allowed-url=https://*.advice.test":   "no query, fragment or wildcard",
		"--recommender-allowed-url=https://advice.test?a=b": "no query, fragment or wildcard",
		"--recommender-allowed-cert-dir=certs":              "not an absolute path",
		"--recommender-tls-cert-file=/certs/tls.crt":        "--recommender-tls-key-file must be given together",
		"--recommender-tls-min-version=1.2":                 `"1.2" is not TLS10`,
		"--recommender-tls-max-version=TLS11":               "the minimum, TLS12, is newer",
	} {
		t.Run(argument, func(t *testing.T) {
			var options Options
			flags := pflag.NewFlagSet("", pflag.ContinueOnError)
			options.AddFlags(flags)
			expectError(t, flags.Parse([]string{argument}), "")
			expectError(t, options.Validate(), want)
		})
	}
}
