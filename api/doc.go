// Package api holds no code. Its tests keep the listings in this folder, which a release may only add to, and the
// rules for who imports whom.
package api
