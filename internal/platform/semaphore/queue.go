package semaphore

import "container/list"

// queueNode is a node of a hierarchical round-robin queue. A leaf is a waiter.
// An inner node is the group of waiters that share a key, and is removed when empty.
type queueNode struct {
	parent  *queueNode
	element *list.Element // in parent.children

	key      string
	children list.List             // of *queueNode; the front is served next
	groups   map[string]*queueNode // the children that are inner nodes, by key

	granted chan struct{} // non-nil in a leaf; closed when the waiter gets a slot
}

// pushWaiter appends a waiter to the group at the path keys, creating missing groups.
func (n *queueNode) pushWaiter(keys []string) *queueNode {
	for _, key := range keys {
		if n.groups == nil {
			n.groups = map[string]*queueNode{}
		}
		if n.groups[key] == nil {
			n.groups[key] = n.appendChild(&queueNode{key: key})
		}
		n = n.groups[key]
	}
	return n.appendChild(&queueNode{granted: make(chan struct{})})
}

func (n *queueNode) appendChild(child *queueNode) *queueNode {
	child.parent, child.element = n, n.children.PushBack(child)
	return child
}

// popWaiter removes the next waiter and moves each of its groups behind their siblings.
// It returns nil if the queue is empty.
func (n *queueNode) popWaiter() *queueNode {
	if n.children.Len() == 0 {
		return nil
	}
	for n.granted == nil {
		front := n.children.Front()
		n.children.MoveToBack(front)
		n = front.Value.(*queueNode)
	}
	n.detach()
	return n
}

// detach removes a waiter, and each group that becomes empty.
func (n *queueNode) detach() {
	for ; n.parent != nil && n.children.Len() == 0; n = n.parent {
		n.parent.children.Remove(n.element)
		if n.granted == nil {
			delete(n.parent.groups, n.key)
		}
	}
}
