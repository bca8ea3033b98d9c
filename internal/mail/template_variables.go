package mail

import (
	"fmt"
	"slices"
	"strings"
	texttemplate "text/template"
	"text/template/parse"
)

// The exported fields of contentData that every kind has, and those of layoutData.
var (
	commonVariables = []string{"AppName", "Username", "Email"}
	layoutVariables = slices.Concat(commonVariables, []string{"Link", "Code", "Factor", "Language", "Subject", "Body", "Button", "Closing"})
)

func listContentVariables(kind Kind) []string {
	switch {
	case kind.hasLink():
		return slices.Concat(commonVariables, []string{"Link"})
	case kind.hasFactor():
		return slices.Concat(commonVariables, []string{"Factor"})
	case kind == LoginCode:
		return slices.Concat(commonVariables, []string{"Code"})
	}
	return commonVariables
}

// checkVariables returns an error if file uses a field that is not in variables.
// Unlike an execution, it also covers the branches that the sample data does not take.
func checkVariables(file *texttemplate.Template, variables []string) error {
	for _, template := range file.Templates() {
		for pending := []parse.Node{template.Root}; len(pending) > 0; pending = pending[1:] {
			fieldNames, children := inspectNode(pending[0])
			for _, name := range fieldNames {
				if !slices.Contains(variables, name) {
					location, _ := template.ErrorContext(pending[0])
					return fmt.Errorf("%s: unknown variable .%s: this file has .%s", location, name, strings.Join(variables, ", ."))
				}
			}
			pending = append(pending, children...)
		}
	}
	return nil
}

// inspectNode returns the fields that node itself reads, and its child nodes.
func inspectNode(node parse.Node) (fieldNames []string, children []parse.Node) {
	switch node := node.(type) {
	case *parse.FieldNode:
		return node.Ident, nil
	case *parse.VariableNode:
		return node.Ident[1:], nil
	case *parse.ChainNode:
		return node.Field, []parse.Node{node.Node}
	case *parse.ActionNode:
		return inspectNode(node.Pipe)
	case *parse.TemplateNode:
		return inspectNode(node.Pipe)
	case *parse.IfNode:
		return inspectNode(&node.BranchNode)
	case *parse.RangeNode:
		return inspectNode(&node.BranchNode)
	case *parse.WithNode:
		return inspectNode(&node.BranchNode)
	case *parse.BranchNode:
		return nil, []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.ListNode:
		if node != nil {
			children = node.Nodes
		}
	case *parse.PipeNode:
		if node != nil {
			for _, command := range node.Cmds {
				children = append(children, command.Args...)
			}
		}
	}
	return nil, children
}
