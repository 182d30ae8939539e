package awssim

import (
	"encoding/json"
	"fmt"
	"slices"
)

// clone copies deeply, so that nothing outside the lock shares memory with the account.
func clone[T any](value T) T {
	var copied T
	if err := json.Unmarshal(mustJSON(value), &copied); err != nil {
		panic(err)
	}
	return copied
}

func mustJSON[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("sandbox: %v", err))
	}
	return value
}

// find returns the first match, or the zero value and false.
func find[T any](items []T, match func(T) bool) (T, bool) {
	for _, item := range items {
		if match(item) {
			return item, true
		}
	}
	var none T
	return none, false
}

func keep[T any](items []T, match func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if match(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// each never returns nil, so an empty result is [] in JSON.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, 0, len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func reversed(values []string) []string {
	values = slices.Clone(values)
	slices.Reverse(values)
	return values
}
