// The attributes of values: Python's methods and properties, from fixed tables.
import { CalendarDate, DateTime, TimeDelta } from '../../data/datetime.ts';
import { isDict, isFloat, isList, numberOf, type Value } from '../../data/value.ts';
import { LazyDict } from '../markers.ts';
import { Callable, TemplateObject } from '../objects.ts';
import { isTuple, tupleField } from '../python/tuple.ts';
import { DATE_METHODS, DATETIME_METHODS, DELTA_METHODS, dateProperty } from './dates.ts';
import type { Methods } from './define.ts';
import { DICT_EDITS, DICT_METHODS } from './dicts.ts';
import { LIST_EDITS, LIST_METHODS } from './lists.ts';
import { FLOAT_METHODS, INTEGER_METHODS } from './numbers.ts';
import { TEXT_METHODS } from './strings.ts';
import { TEXT_SEARCHES } from './substrings.ts';

/** Whether a method of that name changes its list or dict. */
export const isEdit = (name: string): boolean => Object.hasOwn(LIST_EDITS, name) || Object.hasOwn(DICT_EDITS, name);

function bind<Self>(self: Self, name: string, table: Methods<Self>): Callable | undefined {
  const method = Object.hasOwn(table, name) ? table[name] : undefined;
  return method && new Callable('method', name, (args, keywords) => method(self, args, keywords));
}

export function attributeOf(owner: Value, name: string): Value | undefined {
  if (isDict(owner) || owner instanceof LazyDict)
    return bind(owner, name, DICT_METHODS) ?? bind(owner, name, DICT_EDITS);
  if (typeof owner === 'string') return bind(owner, name, TEXT_METHODS) ?? bind(owner, name, TEXT_SEARCHES);
  if (isList(owner))
    return (
      bind(owner, name, LIST_METHODS) ?? (isTuple(owner) ? tupleField(owner, name) : bind(owner, name, LIST_EDITS))
    );
  if (owner instanceof TemplateObject) return owner.attribute(name);
  if (owner instanceof DateTime) return bind(owner, name, DATETIME_METHODS) ?? dateProperty(owner, name);
  if (owner instanceof CalendarDate) return bind(owner, name, DATE_METHODS) ?? dateProperty(owner, name);
  if (owner instanceof TimeDelta) return bind(owner, name, DELTA_METHODS) ?? dateProperty(owner, name);
  const number = numberOf(owner);
  if (number === undefined) return undefined;
  return isFloat(owner) ? bind(Number(number), name, FLOAT_METHODS) : bind(BigInt(number), name, INTEGER_METHODS);
}
