package cedar

import (
	"path"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/schema"
	exptypes "github.com/cedar-policy/cedar-go/x/exp/types"
	"github.com/go-json-experiment/json"

	"acsd/internal/source"
	"acsd/internal/value"
)

// loadSchema reads a schema in Cedar's JSON format or, from a .cedarschema file, in its own syntax.
func (p *program) loadSchema(files *source.Tree, member source.Node) {
	if !member.Present() {
		return
	}
	data, err := files.Read(member.Path())
	if p.problems.Add(member.Locate(err)) {
		return
	}
	var parsed schema.Schema
	if path.Ext(member.Path()) == ".cedarschema" {
		err = parsed.UnmarshalCedar(source.Text(data))
	} else if _, err = source.Decode(".json", files.Display(member.Path()), data); p.problems.Add(err) {
		return
	} else {
		err = parsed.UnmarshalJSON(source.Text(data))
	}
	if err == nil {
		p.schema, err = parsed.Resolve()
	}
	if err != nil {
		p.problems.Add(source.Problem{File: files.Display(member.Path()), Message: "invalid Cedar schema: " + err.Error()})
	}
}

func (p *program) loadEntities(files *source.Tree, member source.Node) {
	p.entities = types.EntityMap{}
	if member.Present() {
		if _, err := files.Read(member.Path()); p.problems.Add(member.Locate(err)) {
			return
		}
		doc, err := files.Decode(member.Path())
		if p.problems.Add(err) || p.problems.Add(doc.Required(value.ArrayKind)) {
			return
		}
		for _, node := range doc.Elements() {
			if len(p.problems) < maxProblems {
				p.problems.Add(p.addEntity(node))
			}
		}
	}
	if p.schema != nil {
		for uid, action := range p.schema.Actions {
			p.entities[uid] = action.Entity // and so the groups that it is in
		}
	}
}

func (p *program) addEntity(node source.Node) (err error) {
	// A misspelled attrs or parents would leave a forbid with nothing to match.
	if err := node.Closed("uid", "attrs", "parents", "tags"); err != nil {
		return err
	}
	if err := node.Member("uid").Required(value.ObjectKind); err != nil {
		return err
	}
	var entity types.Entity
	if data := value.AppendJSON(nil, node.Value); p.schema != nil {
		err = (*exptypes.Entity)(&entity).UnmarshalJSONWithSchema(data, p.schema)
	} else {
		err = json.Unmarshal(data, &entity)
	}
	if err != nil {
		return node.Errorf("invalid Cedar entity: %v", err)
	}
	if _, twice := p.entities[entity.UID]; twice {
		return node.Errorf("%s is defined twice; keep one", entity.UID)
	}
	entity.Attributes, entity.Tags = normalizedRecord(entity.Attributes), normalizedRecord(entity.Tags)
	p.entities[entity.UID] = entity
	return nil
}
