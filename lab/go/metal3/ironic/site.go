// What Ironic asks of the site: its BMCs and its image server.

package main

import (
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lab/metal3/api"
)

// clientTrusting trusts the CAs that the operator mounted in a folder, and no others.
func clientTrusting(folder string, skipVerify bool) *http.Client {
	roots := x509.NewCertPool()
	files, _ := filepath.Glob(folder + "/*")
	for _, file := range files {
		pem, _ := os.ReadFile(file)
		roots.AppendCertsFromPEM(pem)
	}
	config := &tls.Config{RootCAs: roots, InsecureSkipVerify: skipVerify}
	return &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
}

func (n *node) redfish(method, path string, in, out any) error {
	system, err := url.Parse(n.bmc.Address)
	if err != nil {
		return err
	}
	if strings.HasSuffix(system.Scheme, "+http") {
		system.Scheme = "http"
	} else {
		system.Scheme = "https"
	}
	client := clientTrusting("/certs/bmcCA", n.bmc.SkipVerify)
	return api.Call(client, method, system.String()+path, n.bmc.Username, n.bmc.Password, in, out)
}

func (n *node) poweredOn() (bool, error) {
	var system struct{ PowerState string }
	err := n.redfish(http.MethodGet, "", nil, &system)
	return system.PowerState == "On", err
}

func (n *node) reset(resetType string) error {
	return n.redfish(http.MethodPost, "/Actions/ComputerSystem.Reset", map[string]string{"ResetType": resetType}, new(any))
}

// agentTask takes the place of booting Ironic's agent from virtual media. See lab/metal/agent.ts.
type agentTask struct {
	Task        string            `json:"task"`
	Callback    string            `json:"callback"`
	BootMAC     string            `json:"bootMac"`
	RootDevice  string            `json:"rootDevice,omitempty"`
	ConfigDrive map[string]string `json:"configDrive,omitempty"`
}

func (n *node) runAgent(task agentTask, result any) error {
	task.Callback, task.BootMAC = os.Getenv("CALLBACK_ADDRESS"), n.bootMAC
	return n.redfish(http.MethodPost, "/Actions/Oem/Lab.RunAgent", task, result)
}

func download(address string) ([]byte, error) {
	response, err := clientTrusting("/certs/trustedCA", false).Get(address)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", address, response.Status)
	}
	return io.ReadAll(response.Body)
}

func checkImage(image api.Image) error {
	content, err := download(image.URL)
	if err != nil {
		return err
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(content))
	if image.ChecksumType == "sha512" {
		sum = fmt.Sprintf("%x", sha512.Sum512(content))
	}
	expected := []byte(image.Checksum)
	if strings.Contains(image.Checksum, "://") {
		if expected, err = download(image.Checksum); err != nil {
			return err
		}
	}
	if !strings.Contains(string(expected), sum) {
		return fmt.Errorf("%s does not match its checksum", image.URL)
	}
	return nil
}
