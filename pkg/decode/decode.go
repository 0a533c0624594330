// Package decode reads custom resources so that a bad value stops only the object that holds it. An informer
// fails on the first object that does not decode, and the API server keeps objects that an earlier schema accepted.
package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// problemAnnotation carries the cause from the decoder to the reconciler. It exists only in memory.
const problemAnnotation = "quintet.dev/undecodable"

// hugeNumber matches a number whose parsing as a quantity could take hours, such as 1e-999999999.
var hugeNumber = regexp.MustCompile(`^\s*[-+]?(?:[0-9.]*[eE][-+]?[0-9]{4}|[0-9.]{128})`)

// hasHugeNumber tries only the text after each quote that can begin a number, which is many times faster than a search.
func hasHugeNumber(data []byte) bool {
	for text := range bytes.SplitSeq(data, []byte(`"`)) {
		if len(text) > 0 && (text[0] <= '9' || text[0] == 'e' || text[0] == 'E') && hugeNumber.Match(text) {
			return true
		}
	}
	return false
}

// Resource is the body of a kind's UnmarshalJSON; into is the object as a type without that method. Values that
// do not decode are left out, and Problem names them.
func Resource(data []byte, into metav1.Object) error {
	var problems []string
	if hasHugeNumber(data) || kubejson.Unmarshal(data, into) != nil {
		target := reflect.ValueOf(into).Elem()
		target.SetZero()
		if err := kubejson.Unmarshal(dropUndecodable(data, target.Type(), "", &problems), into); err != nil {
			return err
		}
	}
	delete(into.GetAnnotations(), problemAnnotation)
	if len(problems) > 0 {
		annotations := map[string]string{problemAnnotation: strings.Join(problems[:min(len(problems), 5)], "; ")}
		maps.Copy(annotations, into.GetAnnotations())
		into.SetAnnotations(annotations)
	}
	return nil
}

// Problem names the spec fields that did not decode, and is empty if the spec is whole.
func Problem(obj metav1.Object) string { return obj.GetAnnotations()[problemAnnotation] }

var (
	unmarshalerType = reflect.TypeFor[json.Unmarshaler]()
	quantityType    = reflect.TypeFor[resource.Quantity]()
	null            = json.RawMessage("null")
)

// dropUndecodable returns data with null in place of each value that does not decode into its part of t.
func dropUndecodable(data json.RawMessage, t reflect.Type, path string, problems *[]string) json.RawMessage {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case reflect.PointerTo(t).Implements(unmarshalerType):
	case (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) && json.Unmarshal(data, &fields) == nil:
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if fieldType := typeOfField(t, name); fieldType != nil {
				fields[name] = dropUndecodable(fields[name], fieldType, strings.TrimPrefix(path+"."+name, "."), problems)
			}
		}
		return encode(fields)
	case t.Kind() == reflect.Slice && json.Unmarshal(data, &items) == nil:
		for i, item := range items {
			items[i] = dropUndecodable(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i), problems)
		}
		return encode(items)
	}
	if (t != quantityType || !hasHugeNumber(data)) && kubejson.Unmarshal(data, reflect.New(t).Interface()) == nil {
		return data
	}
	// The next write of status replaces a bad value there. The message quotes no value, which may be a secret.
	if !strings.HasPrefix(path, "status") {
		*problems = append(*problems, fmt.Sprintf("%s is not a valid %s", path, strings.ToLower(t.Name())))
	}
	return null
}

func encode[T map[string]json.RawMessage | []json.RawMessage](parts T) json.RawMessage {
	encoded, _ := json.Marshal(parts) // The parts have just been parsed as JSON.
	return encoded
}

// typeOfField returns the type under a JSON key of a map or struct, or nil if the struct has no such field.
func typeOfField(t reflect.Type, name string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	for field := range t.Fields() {
		tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if tagged == name {
			return field.Type
		}
		if embedded := field.Type; tagged == "" && field.Anonymous {
			if embedded.Kind() == reflect.Pointer {
				embedded = embedded.Elem()
			}
			if found := typeOfField(embedded, name); found != nil {
				return found
			}
		}
	}
	return nil
}
