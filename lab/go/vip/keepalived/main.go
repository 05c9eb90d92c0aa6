// A stand-in for Metal3's keepalived image: it holds Ironic's address for as long as Ironic's pod runs. It speaks no VRRP.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"lab/vip/address"
)

func main() {
	floating, err := address.On(os.Getenv("PROVISIONING_INTERFACE"), os.Getenv("PROVISIONING_IP")+"/32")
	if err != nil {
		log.Fatal(err)
	}
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err = floating.Hold(ctx)
	floating.Release()
	if err != nil {
		log.Fatal(err)
	}
}
