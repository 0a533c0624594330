package operator

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyASmallHeapOfABusyOperatorMayGrowFurther(t *testing.T) {
	const mebibyte = 1 << 20
	assert.Equal(t, 200, gcPercentFor(10*mebibyte, 8*mebibyte))
	assert.Equal(t, 30, gcPercentFor(10*mebibyte, 400*mebibyte), "a large heap")
	assert.Equal(t, 30, gcPercentFor(mebibyte/10, 8*mebibyte), "at rest")
	assert.Equal(t, 30, gcPercentFor(10*mebibyte, 0), "before the first collection")
}
