// A stand-in for Ironic. Like Ironic on its default database, it forgets every node when its pod ends.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"

	"lab/metal3/api"
)

var (
	nodes     = map[string]*node{}
	nodesLock sync.Mutex
)

// enrol finds the node of that name, or makes it. No two nodes may have one MAC address.
func enrol(name string, request api.Request) (*node, *api.Refusal) {
	nodesLock.Lock()
	defer nodesLock.Unlock()
	if known := nodes[name]; known != nil {
		return known, nil
	}
	if request.BMC.Username == "" {
		return nil, &api.Refusal{Code: api.NotRegistered, Message: "the node is not registered"}
	}
	for other, known := range nodes {
		if request.BootMAC != "" && strings.EqualFold(known.bootMAC, request.BootMAC) {
			message := fmt.Sprintf("the MAC address %s belongs to the node %s", request.BootMAC, other)
			return nil, &api.Refusal{Code: api.RegistrationFailed, Message: message}
		}
	}
	nodes[name] = &node{bootMAC: request.BootMAC}
	return nodes[name], nil
}

func serveNode(w http.ResponseWriter, r *http.Request) {
	if user, password, _ := r.BasicAuth(); user != os.Getenv("API_username") || password != os.Getenv("API_password") {
		http.Error(w, "wrong credentials", http.StatusUnauthorized)
		return
	}
	var request api.Request
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	name, verb := r.PathValue("name"), r.PathValue("verb")
	var response api.Response
	var refusal *api.Refusal
	var found *node
	if verb == "delete" {
		nodesLock.Lock()
		delete(nodes, name)
		nodesLock.Unlock()
	} else if found, refusal = enrol(name, request); refusal == nil {
		response, refusal = found.run(verb, request)
	}
	if refusal != nil {
		log.Printf("%s of %s: %s", verb, name, refusal)
		http.Error(w, refusal.Message, refusal.Code)
		return
	}
	_ = json.NewEncoder(w).Encode(response)
}

func main() {
	http.HandleFunc("GET /v1", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("POST /v1/nodes/{name}/{verb}", serveNode)
	address := ":" + os.Getenv("API_PORT")
	if _, err := os.Stat("/certs/tls/tls.crt"); err == nil {
		log.Fatal(http.ListenAndServeTLS(address, "/certs/tls/tls.crt", "/certs/tls/tls.key", nil))
	}
	log.Fatal(http.ListenAndServe(address, nil))
}
