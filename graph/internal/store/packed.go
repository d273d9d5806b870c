package store

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"github.com/cudabuild/cudabuild/internal/files"
)

// Pack compresses data as the store does.
func Pack(data []byte) []byte { return encoder().EncodeAll(data, nil) }

// Unpack reports whether packed is well formed and holds at most limit bytes. Whatever it claims, it gets little memory.
func Unpack(to io.Writer, packed []byte, limit int64) bool {
	const largestWindow = 16 << 20
	stream, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(largestWindow))
	if err != nil {
		return false
	}
	defer stream.Close()
	_, err = io.CopyN(to, stream, limit+1)
	return errors.Is(err, io.EOF)
}

// GetPacked is Get for a blob that is to travel.
func (s *Store) GetPacked(id ID) ([]byte, bool) {
	packed, _, ok := s.read(id)
	return packed, ok
}

// ErrMismatch says that some bytes are not the blob that they are said to be.
var ErrMismatch = errors.New("the blob does not match its name")

// PutPacked adds what GetPacked gave elsewhere.
func (s *Store) PutPacked(id ID, packed []byte) error {
	if hash := blake3.New(); !Unpack(hash, packed, MaxBlob) || ID(hash.Sum(nil)) != id {
		return ErrMismatch
	}
	return s.write(id, packed)
}

func (s *Store) write(id ID, packed []byte) error {
	s.added.Add(int64(len(packed)))
	return files.Write(s.path(id, blobSuffix), packed)
}
