package delegate

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

const syntax = "url=https://HOST[:PORT],ca-file=PATH[,name=GLOB]...[,selector-key=KEY]...[,server-name=NAME][,cert-file=PATH,key-file=PATH]"

// Options list the other providers. The zero value delegates nothing.
type Options struct {
	// Delegates are the values of --delegate. Of those that claim a metric, the first has it.
	Delegates []string
}

// AddFlags registers --delegate.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringArrayVar(&o.Delegates, "delegate", o.Delegates,
		"Another external metrics `provider`, and the metrics that go to it and not to Datadog: "+syntax+". Repeatable; the first that matches is asked.")
}

// Validate checks the settings. It reads no file, since the other provider may
// be installed after Tidemark.
func (o *Options) Validate() error {
	_, err := o.parse()
	return err
}

func (o *Options) parse() ([]settings, error) {
	var all []settings
	seen := map[string]bool{}
	for i, text := range o.Delegates {
		parsed, err := parseSettings(text)
		if err == nil && seen[parsed.host] {
			err = fmt.Errorf("%s is given twice; repeat name= and selector-key= within one --delegate", parsed.host)
		}
		if err != nil {
			// By position, since a mistaken URL may hold a password.
			return nil, fmt.Errorf("--delegate number %d: %w", i+1, err)
		}
		seen[parsed.host] = true
		all = append(all, parsed)
	}
	return all, nil
}

// settings are one value of --delegate.
type settings struct {
	// host, with any port, also names the delegate in messages and telemetry.
	host                      string
	serverName                string
	caFile, certFile, keyFile string
	// namePatterns are in lower case.
	namePatterns []string
	selectorKeys []string
}

func parseSettings(text string) (settings, error) {
	var s settings
	for field := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(field, "=")
		if err := s.set(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return settings{}, err
		}
	}
	switch {
	case s.host == "":
		return settings{}, errors.New("url= is missing; the form is " + syntax)
	case s.caFile == "":
		return settings{}, errors.New("ca-file= is missing; name the PEM file of the authority that signed the provider's certificate")
	case len(s.namePatterns)+len(s.selectorKeys) == 0:
		return settings{}, errors.New("it claims no metric; add name=GLOB or selector-key=KEY, which for KEDA is selector-key=scaledobject.keda.sh/name")
	case (s.certFile == "") != (s.keyFile == ""):
		return settings{}, errors.New("cert-file= and key-file= must be given together")
	}
	return s, nil
}

func (s *settings) set(key, value string) error {
	switch key {
	case "url":
		host, err := parseHost(value)
		if err != nil {
			return err
		}
		return setOnce(&s.host, key, host)
	case "ca-file":
		return setOnce(&s.caFile, key, value)
	case "cert-file":
		return setOnce(&s.certFile, key, value)
	case "key-file":
		return setOnce(&s.keyFile, key, value)
	case "server-name":
		return setOnce(&s.serverName, key, value)
	case "name":
		return s.addNamePattern(value)
	case "selector-key":
		if len(validation.IsQualifiedName(value)) > 0 {
			return fmt.Errorf("selector-key=%q is not a label's key, such as scaledobject.keda.sh/name", value)
		}
		s.selectorKeys = append(s.selectorKeys, value)
		return nil
	}
	if strings.ContainsAny(key, ":@") {
		return errors.New("an address must follow url=; the form is " + syntax)
	}
	return fmt.Errorf("%.40q is not a field; the form is %s", key, syntax)
}

func (s *settings) addNamePattern(value string) error {
	pattern := strings.ToLower(value)
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" || strings.Contains(pattern, "/") {
		return fmt.Errorf("name=%q is not a pattern for metric names, such as queue_* or s[0-9]-*", value)
	}
	if metricname.IsReference(pattern) {
		return fmt.Errorf("name=%q would match nothing, since only selector-key= can claim a %s name; remove it", value, metricname.ReferencePrefix)
	}
	s.namePatterns = append(s.namePatterns, pattern)
	return nil
}

func setOnce(field *string, key, value string) error {
	switch {
	case value == "":
		return fmt.Errorf("%s= has no value", key)
	case *field != "":
		return fmt.Errorf("%s= is given twice; each provider needs a --delegate of its own", key)
	}
	*field = value
	return nil
}

func parseHost(address string) (string, error) {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Scheme != "https" || parsed.Hostname() == "":
		return "", errors.New("url= must be https://HOST[:PORT]; a delegate is reached over verified TLS only")
	case parsed.User != nil || strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" || parsed.Fragment != "":
		return "", errors.New("url= must be https://HOST[:PORT] alone, with no user, path or query")
	}
	if port := parsed.Port(); port != "" {
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return "", fmt.Errorf("url= has the port %.20s, which is not from 1 to 65535", port)
		}
	}
	return strings.ToLower(parsed.Host), nil
}
