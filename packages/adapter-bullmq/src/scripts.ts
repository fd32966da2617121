import { MAY_RUN } from '@txwire/adapter-redis/shared';

// What BullMQ has no call for, or none that every supported release has. Each script takes a queue's key prefix as
// KEYS[1], which also gives a cluster the slot.

/**
 * BullMQ 5 keeps a paused queue's jobs in the list `paused`, and resumes by renaming that over `wait`. BullMQ 6 always
 * adds to `wait`, where that would destroy them. Both resume what is in `paused`, so that is the safe place, unless
 * jobs still in `wait` show that it was BullMQ 6 which paused the queue.
 */
const PAUSING = `
local wait, paused = KEYS[1] .. 'wait', KEYS[1] .. 'paused'
local isPaused = redis.call('HEXISTS', KEYS[1] .. 'meta', 'paused') == 1
local function isPausedInPlace()
  return isPaused and redis.call('EXISTS', wait) == 1 and redis.call('EXISTS', paused) == 0
end
local note = KEYS[1] .. 'txwire:paused-in-place'
`;

/** Runs before BullMQ's scripts, in one transaction with them and with `SHELTER_PAUSED`. */
export const NOTE_PAUSE = `${PAUSING}
if isPausedInPlace() then redis.call('SET', note, 1) end`;

/** Moves what BullMQ's scripts have just added to a paused queue to where resuming will find it. */
export const SHELTER_PAUSED = `${PAUSING}
if not isPaused or redis.call('DEL', note) == 1 then return end
while redis.call('RPOPLPUSH', wait, paused) do end`;

/**
 * ARGV: a lock's token, or nothing for any, then the ids to leave alone. Puts the other active jobs with that token
 * back at the front of the queue, in their order.
 */
export const GIVE_BACK = `${PAUSING}
local queue, token, held = KEYS[1], ARGV[1], {}
local target = isPaused and not isPausedInPlace() and paused or wait
for i = 2, #ARGV do held[ARGV[i]] = true end
for _, id in ipairs(redis.call('LRANGE', queue .. 'active', 0, -1)) do
  if not held[id] and (not token or redis.call('GET', queue .. id .. ':lock') == token) then
    redis.call('LREM', queue .. 'active', 1, id)
    redis.call('DEL', queue .. id .. ':lock')
    redis.call('SREM', queue .. 'stalled', id)
    local priority = tonumber(redis.call('HGET', queue .. id, 'priority')) or 0
    if priority > 0 then redis.call('ZADD', queue .. 'prioritized', priority * 0x100000000, id)
    else redis.call('RPUSH', target, id) end
    if not isPaused then redis.call('ZADD', queue .. 'marker', 0, '0') end
    redis.call('XADD', queue .. 'events', '*', 'event', 'waiting', 'jobId', id, 'prev', 'active')
  end
end`;

/** Fails unless this user may take jobs, and the keys are a queue's. */
export const CHECK_QUEUE = `${MAY_RUN}
local wait, active = KEYS[1] .. 'wait', KEYS[1] .. 'active'
redis.call('LLEN', wait)
redis.call('LLEN', active)
return refusal({ { 'RPOPLPUSH', wait, active }, { 'LREM', active, '1', '1' } })`;

/** KEYS: a deduplication id's key instead. ARGV: a job's id. Frees the id, if it was to last as long as that job. */
export const END_DEDUPLICATION = `
if redis.call('PTTL', KEYS[1]) == -1 and redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

/** ARGV: a cursor in the queue's events. Returns the next cursor, and the id and fields of each job added since. */
export const ADDED_SINCE = `
local cursor, jobs = ARGV[1], {}
for _, event in ipairs(redis.call('XRANGE', KEYS[1] .. 'events', '(' .. cursor, '+', 'COUNT', 2000)) do
  cursor = event[1]
  if event[2][2] == 'added' then
    local id = event[2][4]
    local job = redis.call('HMGET', KEYS[1] .. id, 'name', 'data', 'opts', 'timestamp')
    if job[1] then jobs[#jobs + 1] = { id, unpack(job) } end
  end
end
return { cursor, jobs }`;
