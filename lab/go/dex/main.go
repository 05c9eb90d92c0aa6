// Dex's server, with storage in memory and its mock connector, which signs anybody in as a member of the group
// "authors". Dex's own command needs cgo for SQLite.
package main

import (
	"context"
	"flag"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/dexidp/dex/server"
	"github.com/dexidp/dex/storage"
	"github.com/dexidp/dex/storage/memory"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"
)

func must(err error) {
	if err != nil {
		logrus.Fatal(err)
	}
}

// Dex does not start without its pages, although a login with one connector and no approval shows none.
func emptyPages(folder string) {
	for _, name := range []string{"static", "templates", "themes/coreos"} {
		must(os.MkdirAll(filepath.Join(folder, name), 0o755))
	}
	for _, name := range []string{"approval", "error", "login", "oob", "password"} {
		must(os.WriteFile(filepath.Join(folder, "templates", name+".html"), []byte(name), 0o644))
	}
}

func main() {
	issuer := flag.String("issuer", "", "the URL to serve at")
	folder := flag.String("folder", "", "holds tls.crt and tls.key")
	client := flag.String("client", "", "the ID of the one client, which is public and so may redirect to localhost")
	flag.Parse()
	address, err := url.Parse(*issuer)
	must(err)
	emptyPages(*folder)

	logger := logrus.New()
	store := memory.New(logger)
	must(store.CreateClient(storage.Client{ID: *client, Public: true}))
	must(store.CreateConnector(storage.Connector{ID: "mock", Type: "mockCallback", Name: "Mock"}))
	handler, err := server.NewServer(context.Background(), server.Config{
		Issuer:             *issuer,
		Storage:            store,
		SkipApprovalScreen: true,
		Web:                server.WebConfig{Dir: *folder},
		Logger:             logger,
		PrometheusRegistry: prometheus.NewRegistry(),
	})
	must(err)
	must(http.ListenAndServeTLS(address.Host, filepath.Join(*folder, "tls.crt"), filepath.Join(*folder, "tls.key"), handler))
}
