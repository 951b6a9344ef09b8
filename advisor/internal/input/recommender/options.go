package recommender

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
)

const (
	allowedURLFlag     = "recommender-allowed-url"
	allowedCertDirFlag = "recommender-allowed-cert-dir"
	caFileFlag         = "recommender-tls-ca-file"
	certFileFlag       = "recommender-tls-cert-file"
	keyFileFlag        = "recommender-tls-key-file"
	minVersionFlag     = "recommender-tls-min-version"
	maxVersionFlag     = "recommender-tls-max-version"
)

// Options are the operator's limits on what a WPA's author can make Tidemark
// call and read. The zero value allows nothing.
type Options struct {
	// AllowedURLs may be called, as may the paths under them.
	AllowedURLs []string
	// AllowedCertDirs hold the files that a WPA's tlsConfig may name.
	AllowedCertDirs []string
	// TLS supplies each field that a WPA's tlsConfig leaves out.
	TLS wpav1alpha1.TLSConfig
}

// AddFlags registers the --recommender-* flags.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringArrayVar(&o.AllowedURLs, allowedURLFlag, o.AllowedURLs,
		"A `URL` that a WPA's spec.recommender may call, with every path under it. Repeatable. With none, no recommender is called.")
	fs.StringArrayVar(&o.AllowedCertDirs, allowedCertDirFlag, o.AllowedCertDirs,
		"A `folder` whose files a WPA's spec.recommender.tlsConfig may name. Repeatable.")
	fs.StringVar(&o.TLS.CAFile, caFileFlag, o.TLS.CAFile,
		"The certificate authorities trusted for recommenders, unless a WPA names its own. Defaults to the system's.")
	fs.StringVar(&o.TLS.CertFile, certFileFlag, o.TLS.CertFile,
		"The client certificate shown to recommenders, unless a WPA names its own.")
	fs.StringVar(&o.TLS.KeyFile, keyFileFlag, o.TLS.KeyFile,
		"The private key of --"+certFileFlag+".")
	fs.StringVar(&o.TLS.ServerName, "recommender-tls-server-name", o.TLS.ServerName,
		"The name expected in a recommender's certificate, unless a WPA gives one. Defaults to the URL's host.")
	fs.BoolVar(&o.TLS.InsecureSkipVerify, "recommender-tls-insecure-skip-verify", o.TLS.InsecureSkipVerify,
		"Accept any certificate from a recommender, for WPAs with no tlsConfig.")
	fs.StringVar(&o.TLS.MinVersion, minVersionFlag, o.TLS.MinVersion,
		"The oldest protocol version used with recommenders, from TLS10 to TLS13, unless a WPA gives one. Defaults to TLS12.")
	fs.StringVar(&o.TLS.MaxVersion, maxVersionFlag, o.TLS.MaxVersion,
		"The newest protocol version used with recommenders, from TLS10 to TLS13, unless a WPA gives one. Defaults to TLS13.")
}

// Validate checks the settings. It reads no file, since certificates may be
// issued after start-up.
func (o *Options) Validate() error {
	if _, err := newAllowList(o.AllowedURLs); err != nil {
		return err
	}
	for _, dir := range o.AllowedCertDirs {
		if !filepath.IsAbs(dir) {
			return fmt.Errorf("--%s %q is not an absolute path", allowedCertDirFlag, dir)
		}
	}
	if (o.TLS.CertFile == "") != (o.TLS.KeyFile == "") {
		return errors.New("--" + certFileFlag + " and --" + keyFileFlag + " must be given together")
	}
	if _, _, err := protocolVersions(o.TLS); err != nil {
		return fmt.Errorf("--%s and --%s: %w", minVersionFlag, maxVersionFlag, err)
	}
	return nil
}
