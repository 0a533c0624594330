package operator

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestTheMapperRemembersOnlyWhatItFound(t *testing.T) {
	kind := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	served := meta.NewDefaultRESTMapper(nil)
	mapper := &cachingMapper{RESTMapper: served}
	_, err := mapper.RESTMapping(kind.GroupKind(), "v1")
	assert.True(t, meta.IsNoMatchError(err))

	served.Add(kind, meta.RESTScopeNamespace)
	_, err = mapper.RESTMapping(kind.GroupKind(), "v1")
	require.NoError(t, err, "a CRD that is installed later")

	mapper.RESTMapper = meta.NewDefaultRESTMapper(nil)
	mapping, err := mapper.RESTMapping(kind.GroupKind(), "v1")
	require.NoError(t, err)
	assert.Equal(t, "widgets", mapping.Resource.Resource)
	_, err = mapper.RESTMapping(kind.GroupKind(), "v2")
	assert.True(t, meta.IsNoMatchError(err))
}
