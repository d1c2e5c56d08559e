//go:build amd64 || arm64

// Package raw views numbers as bytes and back, without copying. Every format
// that braid reads or writes is little-endian, as are the processors it builds for.
package raw

import "unsafe"

// Bytes returns the memory of a slice.
func Bytes[T float32 | int8 | int64](numbers []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers)*int(unsafe.Sizeof(one)))
}

// Floats views memory as float32s.
func Floats(data []byte) []float32 {
	if len(data) < 4 {
		return nil
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/4)
}
