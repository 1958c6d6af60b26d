package sbpq

// keys gives each key a number for C, so that different keys never collide. A key is known for as
// long as an entry or an unfinished push holds it, and no number is given twice.
type keys struct {
	byKey  map[any]*keyUse
	bySlot map[uintptr]*keyUse
	queued int // len(bySlot), which every pop reads
	last   uint64
}

type keyUse struct {
	key     any
	number  uint64
	holders int
}

// isKey reports whether a map could find key again. It could not find a slice or a NaN.
func isKey(key any) (ok bool) {
	defer func() { _ = recover() }()
	same := key
	return same == key
}

func (k *keys) hold(key any) *keyUse {
	use := k.byKey[key]
	if use == nil {
		if k.byKey == nil {
			k.byKey, k.bySlot = map[any]*keyUse{}, map[uintptr]*keyUse{}
		}
		k.last++
		use = &keyUse{key: key, number: k.last}
		k.byKey[key] = use
	}
	use.holders++
	return use
}

// release undoes hold. use may be nil.
func (k *keys) release(use *keyUse) {
	if use == nil {
		return
	}
	if use.holders--; use.holders == 0 {
		delete(k.byKey, use.key)
	}
}

// attach passes a hold on to the entry in slot.
func (k *keys) attach(slot uintptr, use *keyUse) {
	k.bySlot[slot] = use
	k.queued++
}

// detach releases the key of the entry in slot, if it has one.
func (k *keys) detach(slot uintptr) {
	if k.queued == 0 {
		return
	}
	if use := k.bySlot[slot]; use != nil {
		delete(k.bySlot, slot)
		k.queued--
		k.release(use)
	}
}

func (k *keys) trim() {
	if k.byKey != nil {
		k.byKey, k.bySlot = compact(k.byKey), compact(k.bySlot)
	}
}
