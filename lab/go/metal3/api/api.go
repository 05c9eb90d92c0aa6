// Package api is what the stand-ins for the Bare Metal Operator and Ironic say to each other. It is not Ironic's API.
package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Request is posted to /v1/nodes/{name}/{verb}. Every verb but delete first registers the node, or updates it.
type Request struct {
	BMC            BMC
	BootMAC        string
	AutomatedClean bool
	// For deploy.
	Image       Image
	RootDevice  string
	ConfigDrive map[string]string
}

// BMC has no Username once the host's Secret is gone. Ironic then uses the one that it has.
type BMC struct {
	Address, Username, Password string
	SkipVerify                  bool
}

type Image struct{ URL, Checksum, ChecksumType string }

type Response struct {
	PoweredOn bool
	// In the shape of a BareMetalHost's status.hardware.
	Hardware json.RawMessage `json:",omitempty"`
}

// Ironic's answers to a request that it could not carry out.
const (
	NotRegistered      = http.StatusGone
	RegistrationFailed = http.StatusConflict
	VerbFailed         = http.StatusUnprocessableEntity
)

// Refusal is an answer other than 2xx.
type Refusal struct {
	Code    int
	Message string
}

func (r Refusal) Error() string { return r.Message }

// Call sends JSON with basic authentication, and reads the JSON that comes back.
func Call(client *http.Client, method, url, username, password string, in, out any) error {
	var body []byte
	if in != nil {
		body, _ = json.Marshal(in)
	}
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Close = true
	request.SetBasicAuth(username, password)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= 300 {
		text, _ := io.ReadAll(response.Body)
		return Refusal{response.StatusCode, fmt.Sprintf("%s: %s", response.Status, bytes.TrimSpace(text))}
	}
	return json.NewDecoder(response.Body).Decode(out)
}
