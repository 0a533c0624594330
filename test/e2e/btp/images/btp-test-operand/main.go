// Command btp-test-operand serves admission webhooks with the certificate that btp-operator issues. It puts the
// operand's finalizer on new objects, and never takes it off.
package main

import (
	"crypto/tls"
	"encoding/json"
	"log"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
)

const addFinalizer = `[{"op": "add", "path": "/metadata/finalizers", "value": ["services.cloud.sap.com/sap-btp-finalizer"]}]`

func main() {
	server := &http.Server{
		Addr: ":9443", Handler: http.HandlerFunc(admit), ReadHeaderTimeout: 10 * time.Second,
		TLSConfig: &tls.Config{GetCertificate: loadCertificate},
	}
	// A handshake for every request, so that no open connection hides a certificate that is not trusted.
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.SetKeepAlivesEnabled(false)
	log.Fatal(server.ListenAndServeTLS("", ""))
}

// loadCertificate tries again because the kubelet may swap the volume between the two files.
func loadCertificate(*tls.ClientHelloInfo) (_ *tls.Certificate, err error) {
	for range 3 {
		var pair tls.Certificate
		if pair, err = tls.LoadX509KeyPair("/certs/tls.crt", "/certs/tls.key"); err == nil {
			return &pair, nil
		}
	}
	return nil, err
}

func admit(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "not an AdmissionReview", http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if r.URL.Path == "/mutating" && review.Request.Operation == admissionv1.Create {
		review.Response.Patch, review.Response.PatchType = []byte(addFinalizer), new(admissionv1.PatchTypeJSONPatch)
	}
	if err := json.NewEncoder(w).Encode(review); err != nil {
		log.Print(err)
	}
}
