package sim

import "testing"

func TestRequireLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:0": true, "[::1]:4599": true,
		":0": false, "0.0.0.0:0": false, "[::]:0": false, "192.0.2.1:0": false, "localhost:0": false, "127.0.0.1": false,
	} {
		if err := requireLoopback(address); (err == nil) != want {
			t.Errorf("%q: %v", address, err)
		}
	}
}
