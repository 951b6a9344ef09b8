package lint

import (
	"regexp"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/api/resource"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// checkRules evaluates a CRD's own CEL rules, and reports the first that fails.
func (c *checker) checkRules(path string, value any, schema *props) {
	if len(schema.XValidations) == 0 {
		return
	}
	variables := map[string]any{"self": asRulesSeeIt(value, schema)}
	for _, rule := range schema.XValidations {
		// An error, as for an unknown time zone, is a refusal to the API server too.
		if verdict, _, _ := program(rule.Rule).Eval(variables); verdict == types.True {
			continue
		}
		if _, isObject := value.(map[string]any); isObject {
			c.refuse(path, "is refused: %s", rule.Message)
		} else {
			c.refuse(path, "is %s, but %s", shown(value), rule.Message)
		}
		return
	}
}

// asRulesSeeIt drops nulls, fills in defaults and parses times, as the API server does first.
func asRulesSeeIt(value any, schema *props) any {
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{}
		for name, property := range schema.Properties {
			nested := value[name]
			if nested == nil && property.Default != nil {
				utilruntime.Must(utiljson.Unmarshal(property.Default.Raw, &nested))
			}
			if nested != nil {
				object[name] = asRulesSeeIt(nested, &property)
			}
		}
		return object
	case string:
		if moment, err := time.Parse(time.RFC3339, value); err == nil && schema.Format == "date-time" {
			return moment
		}
	case float64:
		if whole, isWhole := wholeNumber(value); isWhole {
			return whole
		}
	}
	return value
}

// environment has as much of Kubernetes' library as the CRDs use. A test compiles every rule in it.
var environment = sync.OnceValue(func() *cel.Env {
	env, err := cel.NewEnv(
		cel.Variable("self", cel.DynType),
		cel.Function("quantity", cel.Overload("quantity", []*cel.Type{cel.StringType}, cel.DoubleType, cel.UnaryBinding(func(text ref.Val) ref.Val {
			quantity, err := resource.ParseQuantity(string(text.(types.String)))
			if err != nil {
				return types.WrapErr(err)
			}
			// Exact for the few digits that the rules admit, which a float64 product is not.
			return types.Double(quantity.ScaledValue(resource.Nano)) / 1e9
		}))),
		cel.Function("compareTo", cel.MemberOverload("compareTo", []*cel.Type{cel.DoubleType, cel.DoubleType}, cel.IntType,
			cel.BinaryBinding(func(a, b ref.Val) ref.Val { return a.(types.Double).Compare(b) }))),
	)
	utilruntime.Must(err)
	return env
})

var (
	pattern = remember(regexp.MustCompile)
	program = remember(func(rule string) cel.Program {
		tree, issues := environment().Compile(rule)
		utilruntime.Must(issues.Err())
		compiled, err := environment().Program(tree, cel.EvalOptions(cel.OptOptimize))
		utilruntime.Must(err)
		return compiled
	})
)

// remember compiles each of the CRDs' texts once, and only when a file needs it.
func remember[T any](compile func(string) T) func(string) T {
	var mutex sync.Mutex
	compiled := map[string]T{}
	return func(text string) T {
		mutex.Lock()
		defer mutex.Unlock()
		if _, known := compiled[text]; !known {
			compiled[text] = compile(text)
		}
		return compiled[text]
	}
}
