package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"lab/metal3/api"
	"lab/metal3/operator"
)

type ironic struct {
	client                  *http.Client
	url, username, password string
}

// findIronic follows the Ironic object to its Service, its credentials and its certificate.
func (p *pass) findIronic() (*ironic, error) {
	key := client.ObjectKey{Namespace: os.Getenv("IRONIC_NAMESPACE"), Name: os.Getenv("IRONIC_NAME")}
	_, found, err := operator.GetIronic(p.ctx, p, key)
	if err != nil {
		return nil, err
	}
	if !meta.IsStatusConditionTrue(found.Status.Conditions, "Ready") {
		return nil, errors.New("the Ironic object is not ready")
	}
	login, err := p.secret(key.Namespace, found.Spec.APICredentialsName)
	if err != nil {
		return nil, err
	}
	scheme, roots := "http", x509.NewCertPool()
	if name := found.Spec.TLS.CertificateName; name != "" {
		certificate, err := p.secret(key.Namespace, name)
		if err != nil {
			return nil, err
		}
		scheme = "https"
		roots.AppendCertsFromPEM(certificate["tls.crt"])
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext}
	return &ironic{
		client:   &http.Client{Timeout: 2 * time.Minute, Transport: transport},
		url:      fmt.Sprintf("%s://%s.%s.svc", scheme, key.Name, key.Namespace),
		username: string(login["username"]),
		password: string(login["password"]),
	}, nil
}

// call has Ironic act on the host as its spec now stands. Success clears the host's error.
func (p *pass) call(verb string, request api.Request) (response api.Response, err error) {
	spec, status := p.host.Spec, &p.host.Status
	request.BMC = api.BMC{Address: spec.BMC.Address, Username: p.username, Password: p.password, SkipVerify: spec.BMC.DisableCertificateVerification}
	request.BootMAC = spec.BootMACAddress
	request.AutomatedClean = spec.AutomatedCleaningMode != metal3.CleaningModeDisabled
	url := fmt.Sprintf("%s/v1/nodes/%s~%s/%s", p.ironic.url, p.host.Namespace, p.host.Name, verb)
	err = api.Call(p.ironic.client, http.MethodPost, url, p.ironic.username, p.ironic.password, request, &response)
	if err == nil && verb != "delete" {
		status.OperationalStatus, status.ErrorType, status.ErrorMessage, status.ErrorCount = metal3.OperationalStatusOK, "", "", 0
		status.PoweredOn = response.PoweredOn
	}
	return response, err
}

func (p *pass) ask(verb string) error {
	_, err := p.call(verb, api.Request{})
	return err
}
