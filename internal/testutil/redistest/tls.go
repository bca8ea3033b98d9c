package redistest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// CertificateAuthority is a certificate authority for one test.
type CertificateAuthority struct {
	// CertificatePath is the path of its certificate, for SSL_CERT_FILE.
	CertificatePath string

	t           testing.TB
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// NewCertificateAuthority creates a self-signed CA. All of its certificates share one key.
func NewCertificateAuthority(t testing.TB) *CertificateAuthority {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	a := &CertificateAuthority{t: t, key: key, certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: "test authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}}
	a.CertificatePath = a.writeCertificate(a.certificate)
	return a
}

// BuildServerConfig returns lines of redis.conf that open a TLS port, with a certificate that is valid only for host.
func (a *CertificateAuthority) BuildServerConfig(host string, port int) []string {
	a.t.Helper()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "test server"}}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	key, err := x509.MarshalPKCS8PrivateKey(a.key)
	require.NoError(a.t, err)
	return []string{
		"tls-port " + strconv.Itoa(port),
		"tls-cert-file " + a.writeCertificate(template),
		"tls-key-file " + a.writePEM("PRIVATE KEY", key),
		"tls-ca-cert-file " + a.CertificatePath,
		"tls-auth-clients no",
	}
}

func (a *CertificateAuthority) writeCertificate(template *x509.Certificate) (path string) {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, a.key.Public(), a.key)
	require.NoError(a.t, err)
	return a.writePEM("CERTIFICATE", der)
}

func (a *CertificateAuthority) writePEM(blockType string, der []byte) (path string) {
	path = filepath.Join(a.t.TempDir(), "tls.pem")
	require.NoError(a.t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}), 0o600))
	return path
}
