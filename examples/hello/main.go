// Hello is the web server that docs/getting-started.md deploys. It answers every request with its pod's name.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	pod, err := os.Hostname()
	if err != nil {
		log.Fatal(err)
	}
	greet := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "Hello from", pod) }
	server := http.Server{Addr: ":8080", Handler: http.HandlerFunc(greet), ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}
