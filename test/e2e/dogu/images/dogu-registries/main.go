// Command dogu-registries serves an OCI registry, and the descriptors that are PUT to it, on the address given.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"
)

func main() {
	var descriptors sync.Map
	http.Handle("/v2/", registry.New())
	http.HandleFunc("PUT /dogus/", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		descriptors.Store(r.URL.Path, body)
	})
	http.HandleFunc("GET /dogus/", func(w http.ResponseWriter, r *http.Request) {
		body, found := descriptors.Load(r.URL.Path)
		if _, password, _ := r.BasicAuth(); password != os.Getenv("PASSWORD") {
			w.WriteHeader(http.StatusUnauthorized)
		} else if !found {
			w.WriteHeader(http.StatusNotFound)
		} else if _, err := w.Write(body.([]byte)); err != nil {
			log.Print(err)
		}
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
