//go:build amd64 || arm64

// Package raw views numbers as bytes and back, without copying. Every format
// that braid reads or writes is little-endian, as are the processors it builds for.
package raw

import "unsafe"

type number interface{ float32 | int8 | int16 | int64 }

// Bytes returns the memory of a slice.
func Bytes[T number](numbers []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers)*int(unsafe.Sizeof(one)))
}

// Numbers views memory as a slice.
func Numbers[T number](data []byte) []T {
	var one T
	if len(data) < int(unsafe.Sizeof(one)) {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(one)))
}
