package build

import (
	"context"

	"github.com/cudabuild/cudabuild/build/internal/manifest"
)

func (pl *plan) lowerQt(context.Context, *manifest.Target, *lowered) error { return nil }
