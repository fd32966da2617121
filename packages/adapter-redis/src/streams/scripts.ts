import { MAY_RUN } from '../shared/may-run.ts';
import { OWN_GROUP } from './options.ts';

// Each script touches one stream, KEYS[1], so all of them run in a cluster. They are sent whole with EVAL: that costs
// little beside a batch, and a NOSCRIPT retry could put one batch behind the next.

/** A consumer group that never reads. It marks a stream as one that txwire created, and is deleted with the stream. */
export const MARKER_GROUP = 'txwire:trim';
/** The consumer that owns entries which were given back, until another claims them. */
const RETURNED = 'txwire:returned';
const DAY_MS = 86_400_000;

const PRELUDE = `
local key = KEYS[1]
local function record(list)
  local result = {}
  for i = 1, #list, 2 do result[list[i]] = list[i + 1] end
  return result
end
local function groups()
  local result = {}
  if redis.call('EXISTS', key) == 0 then return result end
  for _, list in ipairs(redis.call('XINFO', 'GROUPS', key)) do
    local group = record(list)
    result[group.name] = group
  end
  return result
end
`;

/** ARGV: whether it may create the stream, then each entry's length and values. Returns [index, error] for failures. */
export const PUBLISH = `${PRELUDE}
if redis.call('XLEN', key) == 0 then
  local exists = redis.call('EXISTS', key) == 1
  if ARGV[1] == '0' then
    if not exists then return redis.error_reply('NOROUTE the stream "' .. key .. '" does not exist') end
  elseif not exists or record(redis.call('XINFO', 'STREAM', key))['last-generated-id'] == '0-0' then
    redis.pcall('XGROUP', 'CREATE', key, '${MARKER_GROUP}', '18446744073709551615-18446744073709551615', 'MKSTREAM')
  end
end
local failures, at, index = {}, 2, 0
while at <= #ARGV do
  local last = at + ARGV[at]
  local reply = redis.pcall('XADD', key, '*', unpack(ARGV, at + 1, last))
  if type(reply) == 'table' then failures[#failures + 1] = { index, reply.err } end
  at, index = last + 1, index + 1
end
return failures`;

/** ARGV: the group, and whether it may be created. Forgets consumers long dead. Returns 1 if it made the group. */
export const OPEN = `${PRELUDE}${MAY_RUN}
local group = ARGV[1]
local refused = refusal({
  { 'XREADGROUP', 'GROUP', group, 'any', 'STREAMS', key, '>' },
  { 'XACK', key, group, '0' },
  { 'XPENDING', key, group },
  { 'XCLAIM', key, group, 'any', '0', '0' },
  { 'XAUTOCLAIM', key, group, 'any', '0', '0' },
})
if refused then return refused end
if groups()[group] then
  for _, list in ipairs(redis.call('XINFO', 'CONSUMERS', key, group)) do
    local consumer = record(list)
    if consumer.pending == 0 and consumer.idle > ${DAY_MS / 24} and consumer.name:find('^txwire:') then
      redis.call('XGROUP', 'DELCONSUMER', key, group, consumer.name)
    end
  end
  return 0
end
if ARGV[2] == '0' then
  return redis.error_reply('NOROUTE the stream "' .. key .. '" has no consumer group "' .. group .. '"')
end
redis.call('XGROUP', 'CREATE', key, group, '0', 'MKSTREAM')
return 1`;

/**
 * ARGV: the group, the consumer, claimAfterMs, the idle time of an abandoned entry, whether it is closing, then the ids
 * that it holds. Renews those. Its other entries, and those of txwire's silent consumers, are made to look abandoned.
 * Returns whether any entry can be claimed, the held ids that another consumer has now, and the pending ids that turned
 * out to be deleted.
 */
export const KEEP = `
local key, group, consumer = KEYS[1], ARGV[1], ARGV[2]
local held, revoked, deleted = {}, {}, {}
for i = 6, #ARGV do held[ARGV[i]] = true end
local function assign(id, owner, ...)
  if #redis.call('XCLAIM', key, group, owner, 0, id, 'JUSTID', ...) == 0 then deleted[#deleted + 1] = id end
end
for _, pending in ipairs(redis.call('XPENDING', key, group, '-', '+', 1000000, consumer)) do
  local id = pending[1]
  if held[id] then assign(id, consumer) else assign(id, '${RETURNED}', 'TIME', 1) end
  held[id] = nil
end
for _, owner in ipairs(redis.call('XPENDING', key, group)[4] or {}) do
  if owner[1] ~= '${RETURNED}' and owner[1]:find('^txwire:') then
    for _, pending in ipairs(redis.call('XPENDING', key, group, 'IDLE', ARGV[3], '-', '+', 1000000, owner[1])) do
      assign(pending[1], '${RETURNED}', 'TIME', 1)
    end
  end
end
for id in pairs(held) do
  if #redis.call('XPENDING', key, group, id, id, 1) > 0 then revoked[#revoked + 1] = id end
end
if ARGV[5] == '1' then redis.call('XGROUP', 'DELCONSUMER', key, group, consumer) end
return { #redis.call('XPENDING', key, group, 'IDLE', ARGV[4], '-', '+', 1), revoked, deleted }`;

/** ARGV: the group. Returns the id of the last entry that it was given. */
export const LAST_DELIVERED = `${PRELUDE}
local group = groups()[ARGV[1]]
return group and group['last-delivered-id'] or '0-0'`;

/** ARGV: the group, and whether the whole stream counts while it does not exist. Returns pending plus unread. */
export const BACKLOG = `${PRELUDE}
local group, length = groups()[ARGV[1]], redis.call('XLEN', key)
if not group then return length * ARGV[2] end
if #redis.call('XRANGE', key, '(' .. group['last-delivered-id'], '+', 'COUNT', 1) == 0 then return group.pending end
-- Redis does not know the lag after a deletion, so the length stands in for it.
return group.pending + math.max(1, math.min(group.lag or length, length))`;

/** ARGV: the group, and a duration. Returns 1 if a consumer that is not txwire's has read within it. */
export const HAS_STRANGERS = `${PRELUDE}
if not groups()[ARGV[1]] then return 0 end
for _, list in ipairs(redis.call('XINFO', 'CONSUMERS', key, ARGV[1])) do
  local consumer = record(list)
  if consumer.idle <= tonumber(ARGV[2]) and not consumer.name:find('^txwire:') then return 1 end
end
return 0`;

/** Returns 1 if the stream has entries and is not txwire's own. */
export const IS_FOREIGN = `${PRELUDE}
return redis.call('XLEN', key) > 0 and not groups()['${MARKER_GROUP}'] and 1 or 0`;

export const TRIMMED = { all: 0, moreLater: 1, moreNow: 2 } as const;

/** ARGV: keepMs, and whether the stream may be another's. Returns one of `TRIMMED`. */
export const TRIM = `${PRELUDE}
-- The parts of an id can be too large for a Lua number.
local function sortable(id)
  return (id:gsub('%d+', function(digits) return string.rep('0', 20 - #digits) .. digits end))
end
local all = groups()
if not all['${MARKER_GROUP}'] and ARGV[2] == '0' then return ${TRIMMED.all} end
all['${MARKER_GROUP}'] = nil
if not next(all) then return redis.call('EXISTS', key) end

local floors, onlyNamed = {}, true
for name, group in pairs(all) do
  floors[#floors + 1] = group['last-delivered-id']
  if group.pending > 0 then floors[#floors + 1] = redis.call('XPENDING', key, name)[2] end
  onlyNamed = onlyNamed and name:find('^${OWN_GROUP}%.')
end
-- The destination's own subscription may be yet to start, and is owed every message too.
local keepMs = math.max(ARGV[1], onlyNamed and ${7 * DAY_MS} or 0)
local time = redis.call('TIME')
local floor = string.format('%.0f-0', math.max(0, time[1] * 1000 + math.floor(time[2] / 1000) + 1 - keepMs))
for _, id in ipairs(floors) do
  if sortable(id) < sortable(floor) then floor = id end
end
if redis.call('XTRIM', key, 'MINID', '~', floor, 'LIMIT', 100000) > 50000 then return ${TRIMMED.moreNow} end
redis.call('XTRIM', key, 'MINID', floor)
return redis.call('XLEN', key) > 1 and ${TRIMMED.moreLater} or ${TRIMMED.all}`;
