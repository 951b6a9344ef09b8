package decision

// capToRoom holds a scale up at what the nodes can hold. It never removes a
// replica, and minReplicas and a fallback come after it, as they are promises.
func (d *decider) capToRoom() {
	room := d.seen.Room
	if !d.policy.CapToRoom || room == nil {
		return
	}
	if most := max(room.Replicas, d.Current); d.Recommended > most {
		d.step(PlacementCap, most, room.Message)
	}
}
