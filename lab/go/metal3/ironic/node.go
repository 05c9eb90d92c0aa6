package main

import (
	"encoding/json"
	"fmt"
	"sync"

	"lab/metal3/api"
)

type state int

const (
	manageable state = iota
	available
	active
)

// A node does one thing at a time, and does not repeat what its state shows to be done.
type node struct {
	sync.Mutex
	bootMAC  string
	bmc      api.BMC
	state    state
	hardware json.RawMessage
}

func (n *node) run(verb string, request api.Request) (api.Response, *api.Refusal) {
	n.Lock()
	defer n.Unlock()
	if request.BMC.Username != "" {
		n.bmc = request.BMC
	}
	if _, err := n.poweredOn(); err != nil {
		return api.Response{}, &api.Refusal{Code: api.RegistrationFailed, Message: err.Error()}
	}
	err := n.do(verb, request)
	response := api.Response{Hardware: n.hardware}
	if err == nil {
		response.PoweredOn, err = n.poweredOn()
	}
	if err != nil {
		return response, &api.Refusal{Code: api.VerbFailed, Message: err.Error()}
	}
	return response, nil
}

func (n *node) do(verb string, request api.Request) error {
	switch verb {
	case "register":
		return nil
	case "manage":
		n.state, n.hardware = manageable, nil
		return nil
	case "inspect":
		if n.hardware != nil {
			return nil
		}
		return n.runAgent(agentTask{Task: "inspect"}, &n.hardware)
	case "adopt":
		n.state = active
		return nil
	case "deploy":
		return n.deploy(request)
	case "undeploy":
		if n.state == active {
			if err := n.reset("ForceOff"); err != nil {
				return err
			}
			n.state = manageable
		}
		return n.provide(request)
	case "power-on":
		return n.reset("On")
	case "power-off":
		return n.reset("ForceOff")
	}
	return fmt.Errorf("there is no verb %s", verb)
}

// provide is the only way to available, so a node that Ironic has just met is cleaned before its first image too.
func (n *node) provide(request api.Request) error {
	if n.state == manageable && request.AutomatedClean {
		if err := n.runAgent(agentTask{Task: "clean"}, new(any)); err != nil {
			return err
		}
	}
	n.state = available
	return nil
}

func (n *node) deploy(request api.Request) error {
	if n.state == active {
		return nil
	}
	if err := n.provide(request); err != nil {
		return err
	}
	// A deployment that fails must be undone like one that worked.
	n.state = active
	if err := checkImage(request.Image); err != nil {
		return err
	}
	if err := n.runAgent(agentTask{Task: "deploy", RootDevice: request.RootDevice, ConfigDrive: request.ConfigDrive}, new(any)); err != nil {
		return err
	}
	return n.reset("On")
}
