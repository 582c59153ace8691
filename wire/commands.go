package wire

import (
	"github.com/jackc/pgx/v5/pgproto3"

	"dowse/engine"
	"dowse/sql/types"
)

// command runs a simple query or one step of an extended one.
func (c *conn) command(kind byte, body []byte) error {
	switch kind {
	case 'Q':
		var m pgproto3.Query
		if m.Decode(body) == nil {
			return c.session.Run(m.String)
		}
	case 'P':
		var m pgproto3.Parse
		if m.Decode(body) == nil {
			return c.acknowledge('1', c.parse(&m))
		}
	case 'B':
		if m := &c.bind; m.Decode(body) == nil {
			err := c.session.Bind(m.DestinationPortal, m.PreparedStatement, m.Parameters, m.ParameterFormatCodes, m.ResultFormatCodes)
			m.Parameters = nil
			return c.acknowledge('2', err)
		}
	case 'D':
		if m := &c.describe; m.Decode(body) == nil {
			return c.describeObject(m.ObjectType, m.Name)
		}
	case 'E':
		if m := &c.execute; m.Decode(body) == nil {
			suspended, err := c.session.Execute(m.Portal, int64(int32(m.MaxRows)))
			if suspended {
				c.sendEmpty('s')
			}
			return err
		}
	case 'C':
		var m pgproto3.Close
		if m.Decode(body) == nil {
			return c.acknowledge('3', c.closeObject(m.ObjectType, m.Name))
		}
	}
	return c.session.Fail(errMalformed)
}

func (c *conn) acknowledge(kind byte, err error) error {
	if err == nil {
		c.sendEmpty(kind)
	}
	return err
}

func (c *conn) parse(m *pgproto3.Parse) error {
	declared := make([]types.OID, len(m.ParameterOIDs))
	for i, oid := range m.ParameterOIDs {
		declared[i] = types.OID(oid)
	}
	return c.session.Prepare(m.Name, m.Query, declared)
}

func (c *conn) describeObject(kind byte, name string) (err error) {
	var result *engine.Result
	switch kind {
	case 'S':
		var params []*types.Type
		if params, result, err = c.session.DescribeStatement(name); err != nil {
			return err
		}
		description := &pgproto3.ParameterDescription{ParameterOIDs: make([]uint32, len(params))}
		for i, t := range params {
			description.ParameterOIDs[i] = uint32(t.OID)
		}
		c.send(description)
	case 'P':
		if result, err = c.session.DescribePortal(name); err != nil {
			return err
		}
	default:
		return c.session.Fail(violation("invalid DESCRIBE message subtype %d", kind))
	}
	if result == nil {
		c.sendEmpty('n')
	} else {
		c.Describe(result)
	}
	return nil
}

func (c *conn) closeObject(kind byte, name string) error {
	switch kind {
	case 'S':
		c.session.CloseStatement(name)
	case 'P':
		return c.session.ClosePortal(name)
	default:
		return c.session.Fail(violation("invalid CLOSE message subtype %d", kind))
	}
	return nil
}
