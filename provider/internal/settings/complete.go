package settings

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/datadog"
)

// Complete applies the environment, checks everything and reads the keys.
func (s *Settings) Complete(lookupEnv func(string) (string, bool)) error {
	if err := s.applyVariables(lookupEnv); err != nil {
		return err
	}
	if err := s.checkRanges(); err != nil {
		return err
	}
	if err := s.completeURL(); err != nil {
		return err
	}
	if err := s.readProxy(lookupEnv); err != nil {
		return err
	}
	s.MaxAge = max(s.MaxAge, 3*s.Plain.Rollup)
	if !s.flags.Changed("grace-period") && s.origins["grace-period"] == "" {
		s.GracePeriod = s.RefreshPeriod
	}

	// Whoever has chosen another period has chosen how many requests to make.
	if !s.flags.Changed("min-refresh-period") && s.RefreshPeriod != usualRefreshPeriod {
		s.MinRefreshPeriod = s.RefreshPeriod
	}

	var err error
	if s.AppKey, err = loadKey(lookupEnv, "app-key-file", s.appKeyFile, appKeyVariables); err != nil {
		return err
	}
	if !s.AppKey.IsAccessToken() {
		if s.APIKey, err = loadKey(lookupEnv, "api-key-file", s.apiKeyFile, apiKeyVariables); err != nil {
			return err
		}
	}
	return s.allowVariables(lookupEnv)
}

func (s *Settings) checkRanges() error {
	const longest = 31 * 24 * time.Hour
	between := func(value, least time.Duration) bool { return least <= value && value <= longest }
	for _, rule := range []struct {
		flag  string
		holds bool
		want  string
	}{
		{"aggregator", slices.Contains([]string{"avg", "sum", "min", "max"}, s.Plain.Aggregator), "avg, sum, min or max"},
		{"rollup", between(s.Plain.Rollup, time.Second) && s.Plain.Rollup%time.Second == 0, "whole seconds, from 1s to 744h"},
		{"refresh-period", between(s.RefreshPeriod, 100*time.Millisecond), "100ms to 744h"},
		{"min-refresh-period", between(s.MinRefreshPeriod, 100*time.Millisecond), "100ms to 744h"},
		{"datadog-api", slices.Contains([]string{"auto", "v1", "v2"}, s.API), "auto, v1 or v2"},
		{"datadog-timeout", between(s.Timeout, 100*time.Millisecond), "100ms to 744h"},
		{"max-age", between(s.MaxAge, time.Second), "1s to 744h"},
		{"grace-period", between(s.GracePeriod, 0), "0s to 744h"},
		{"window", between(s.Window, time.Second), "1s to 744h"},
		{"max-window", between(s.MaxWindow, time.Second), "1s to 744h"},
		{"max-slowdown", between(s.MaxSlowdown, 0), "0s to 744h"},
		{"batch-size", 1 <= s.BatchSize && s.BatchSize <= maxBatchSize, "1 to 35"},
		{"max-parallel-requests", 1 <= s.Parallel && s.Parallel <= maxParallel, "1 to 300"},
		{"quota-share", 0 < s.QuotaShare && s.QuotaShare <= 1, "a fraction above 0 and up to 1"},
		{"max-requests-per-hour", s.HourlyCap >= 0, "0 or more"},
		{"max-adhoc-queries", s.MaxAdHoc >= 1, "1 or more"},
	} {
		if !rule.holds {
			return fmt.Errorf("%s is %q; use %s", s.origin(rule.flag), s.flags.Lookup(rule.flag).Value, rule.want)
		}
	}
	return nil
}

func (s *Settings) completeURL() error {
	if s.BaseURL == "" {
		sites := datadog.Sites()
		if !slices.Contains(sites, s.site) {
			return fmt.Errorf("%s is %q, which is not a Datadog site; use one of %s, or set --datadog-url", s.origin("datadog-site"), s.site, strings.Join(sites, ", "))
		}
		s.BaseURL = "https://api." + s.site
	}
	// The error leaves out the URL, which might hold a password.
	base, err := url.Parse(s.BaseURL)
	if err != nil || base.Scheme != "https" && base.Scheme != "http" || base.Hostname() == "" || base.User != nil || strings.ContainsAny(s.BaseURL, "?#") {
		return fmt.Errorf("%s is not a base URL; use the form https://HOST[:PORT][/PREFIX]", s.origin("datadog-url"))
	}
	s.BaseURL = strings.TrimRight(s.BaseURL, "/")
	return nil
}

// origin names a setting as the operator gave it.
func (s *Settings) origin(flag string) string { return cmp.Or(s.origins[flag], "--"+flag) }
