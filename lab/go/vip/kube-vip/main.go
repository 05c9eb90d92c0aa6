// A stand-in for kube-vip v1.2.3, for a control plane's address over ARP only. It reads the same settings and
// kubeconfig, takes the same lease with the same timeouts, and exits where kube-vip does.
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/vishvananda/netlink"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"lab/vip/address"
)

const adminConf = "/etc/kubernetes/admin.conf"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func setting(name, fallback string) string { return cmp.Or(os.Getenv(name), fallback) }

func seconds(name, fallback string) time.Duration {
	return time.Duration(must(strconv.Atoi(setting(name, fallback)))) * time.Second
}

func device() (string, error) {
	if name := os.Getenv("vip_interface"); name != "" {
		return name, nil
	}
	for _, route := range must(netlink.RouteList(nil, netlink.FAMILY_V4)) {
		if route.Dst == nil || route.Dst.String() == "0.0.0.0/0" {
			return must(netlink.LinkByIndex(route.LinkIndex)).Attrs().Name, nil
		}
	}
	return "", errors.New("vip_interface is not set, and no interface has a default route")
}

func apiServer() *rest.Config {
	if _, err := os.Stat(adminConf); err != nil {
		return must(rest.InClusterConfig())
	}
	config := must(clientcmd.BuildConfigFromFlags("", adminConf))
	// The file names the virtual IP, which nobody holds yet. The pod must alias this name to its own node.
	config.Host = setting("kubernetes_addr", "kubernetes:"+setting("port", "6443"))
	return config
}

func main() {
	if len(os.Args) != 2 || os.Args[1] != "manager" {
		log.Fatal("the only command is manager")
	}
	for _, name := range []string{"vip_arp", "cp_enable", "vip_leaderelection"} {
		if !must(strconv.ParseBool(setting(name, "false"))) {
			log.Fatalf("%s must be true", name)
		}
	}
	floating := must(address.On(must(device()), os.Getenv("address")+"/"+setting("vip_subnet", "32")))
	floating.Release()

	renewDeadline := seconds("vip_renewdeadline", "10")
	holder := resourcelock.ResourceLockConfig{Identity: strings.ToLower(setting("vip_nodename", must(os.Hostname())))}
	lease := must(resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock,
		setting("cp_namespace", "kube-system"), setting("vip_leasename", "plndr-cp-lock"), holder, apiServer(), renewDeadline))
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock:            lease,
		ReleaseOnCancel: true,
		LeaseDuration:   seconds("vip_leaseduration", "15"),
		RenewDeadline:   renewDeadline,
		RetryPeriod:     seconds("vip_retryperiod", "2"),
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) {
				if err := floating.Hold(leading); err != nil {
					floating.Release()
					log.Fatal(err)
				}
			},
			OnStoppedLeading: floating.Release,
		},
	})
	log.Print("no longer the leader, so the kubelet must start this again")
}
