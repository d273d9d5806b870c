package build

import "github.com/cudabuild/cudabuild/build/internal/manifest"

// Schema returns a JSON Schema for cudabuild.toml, from which editors check, complete and explain its keys.
func Schema() ([]byte, error) { return manifest.JSONSchema() }
