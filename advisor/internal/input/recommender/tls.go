package recommender

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
)

var versionsByName = map[string]uint16{
	"TLS10": tls.VersionTLS10,
	"TLS11": tls.VersionTLS11,
	"TLS12": tls.VersionTLS12,
	"TLS13": tls.VersionTLS13,
}

// tlsSettings hold file contents rather than names, so two calls share
// connections exactly when they trust and present the same certificates.
type tlsSettings struct {
	authorities, certificate, key string // PEM
	serverName                    string
	skipVerify                    bool
	minVersion, maxVersion        uint16
}

// loadTLSSettings lays a WPA's tlsConfig, which may be nil, over the operator's defaults.
func loadTLSSettings(own *wpav1alpha1.TLSConfig, defaults wpav1alpha1.TLSConfig, files certFiles) (tlsSettings, error) {
	if own == nil {
		own = &defaults
	}
	settings := tlsSettings{serverName: cmp.Or(own.ServerName, defaults.ServerName), skipVerify: own.InsecureSkipVerify}
	var err error
	settings.minVersion, settings.maxVersion, err = protocolVersions(wpav1alpha1.TLSConfig{
		MinVersion: cmp.Or(own.MinVersion, defaults.MinVersion),
		MaxVersion: cmp.Or(own.MaxVersion, defaults.MaxVersion),
	})
	if err != nil {
		return tlsSettings{}, fmt.Errorf("tlsConfig.minVersion and maxVersion: %w", err)
	}
	if settings.authorities, err = files.read("caFile", own.CAFile, caFileFlag, defaults.CAFile); err != nil {
		return tlsSettings{}, err
	}
	if settings.certificate, err = files.read("certFile", own.CertFile, certFileFlag, defaults.CertFile); err != nil {
		return tlsSettings{}, err
	}
	if settings.key, err = files.read("keyFile", own.KeyFile, keyFileFlag, defaults.KeyFile); err != nil {
		return tlsSettings{}, err
	}
	return settings, nil
}

func protocolVersions(config wpav1alpha1.TLSConfig) (oldest, newest uint16, err error) {
	oldestName, newestName := cmp.Or(config.MinVersion, "TLS12"), cmp.Or(config.MaxVersion, "TLS13")
	for _, name := range []string{oldestName, newestName} {
		if versionsByName[name] == 0 {
			return 0, 0, fmt.Errorf("%.20q is not TLS10, TLS11, TLS12 or TLS13", name)
		}
	}
	oldest, newest = versionsByName[oldestName], versionsByName[newestName]
	if oldest > newest {
		return 0, 0, fmt.Errorf("the minimum, %s, is newer than the maximum, %s", oldestName, newestName)
	}
	return oldest, newest, nil
}

// config drops the parsers' errors, which can quote the files.
func (s tlsSettings) config() (*tls.Config, error) {
	config := &tls.Config{
		ServerName:         s.serverName,
		InsecureSkipVerify: s.skipVerify,
		MinVersion:         s.minVersion,
		MaxVersion:         s.maxVersion,
	}
	if s.authorities != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(s.authorities)) {
			return nil, errors.New("tlsConfig.caFile (or --" + caFileFlag + ") holds no PEM certificate")
		}
	}
	if s.certificate != "" || s.key != "" {
		pair, err := tls.X509KeyPair([]byte(s.certificate), []byte(s.key))
		if err != nil {
			return nil, errors.New("tlsConfig.certFile and keyFile (or --" + certFileFlag + " and --" + keyFileFlag +
				") must be a PEM certificate and its private key")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
