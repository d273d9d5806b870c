package toolchain

import (
	"context"
	"errors"
)

type qtInstallation struct{}

func (t *Toolchain) qtModule(context.Context, string) (Library, error) {
	return Library{}, errors.ErrUnsupported
}
