package remote

import (
	"encoding/binary"
	"encoding/hex"
)

// A message is in the wire format of Protocol Buffers.
type message []byte

const (
	wireNumber = 0
	wireBytes  = 2
)

func (m message) withNumber(field int, value int64) message {
	return binary.AppendUvarint(binary.AppendUvarint(m, uint64(field<<3|wireNumber)), uint64(value))
}

func (m message) withBytes(field int, value []byte) message {
	return append(binary.AppendUvarint(binary.AppendUvarint(m, uint64(field<<3|wireBytes)), uint64(len(value))), value...)
}

// A value is a field's number or its bytes.
type value struct {
	number uint64
	bytes  message
}

// each reports whether the message is well formed, and visit accepted all its fields.
func (m message) each(visit func(field uint64, v value) bool) bool {
	for len(m) > 0 {
		tag, tagSize := binary.Uvarint(m)
		if tagSize <= 0 {
			return false
		}
		number, size := binary.Uvarint(m[tagSize:])
		if size <= 0 {
			return false
		}
		var v value
		switch m = m[tagSize+size:]; {
		case tag&7 == wireNumber:
			v.number = number
		case tag&7 == wireBytes && number <= uint64(len(m)):
			v.bytes, m = m[:number], m[number:]
		default:
			return false
		}
		if !visit(tag>>3, v) {
			return false
		}
	}
	return true
}

// field returns the last value of a field, or the zero value.
func (m message) field(wanted uint64) (last value) {
	m.each(func(field uint64, v value) bool {
		if field == wanted {
			last = v
		}
		return true
	})
	return last
}

// The fields of Bazel's Digest message.
const (
	digestHash = 1
	digestSize = 2
)

func (b Blob) encode() message {
	return message{}.withBytes(digestHash, hex.AppendEncode(nil, b.Hash[:])).withNumber(digestSize, b.Size)
}

func decodeBlob(m message, largest uint64) (blob Blob, ok bool) {
	hash, err := hex.AppendDecode(nil, m.field(digestHash).bytes)
	size := m.field(digestSize).number
	if err != nil || len(hash) != len(blob.Hash) || size > largest {
		return blob, false
	}
	return Blob{[32]byte(hash), int64(size)}, true
}
