-- Every change to the ledger, each one atomic. A chunk's id is JOB/STAGE.NUMBER.
--
-- corpusmill:open:QUEUE       set    chunks that are ready or running; KEDA scales on its size
-- corpusmill:ready:QUEUE:JOB  zset   chunks that wait for a worker, by number
-- corpusmill:turns:QUEUE      zset   jobs with ready chunks, by when each was last served
-- corpusmill:leases           zset   running chunks, by when their leases end
-- corpusmill:chunk:ID         hash   queue, token, worker, since, mark, crashes, failures,
--                                    failing (since when), failed:WORKER, probe:LINES
-- corpusmill:job:JOB          hash   store, mark (of the submission), offered:STAGE, dead:ID (the reason)
-- corpusmill:nudged:JOB       string set while a message asks the aggregator to advance the job
-- corpusmill:trouble:JOB      string why the job is held up
-- corpusmill:jobs             set    jobs that have a hash
-- corpusmill:workers          zset   descriptions of workers, by when each counts as gone
-- corpusmill:counters         hash   turn, and totals as NAME:QUEUE
--
-- Times are milliseconds on Redis's clock, so the workers' clocks do not matter.

local MOST_CRASHES = 60 -- Enough to narrow a large chunk down to a few lines that kill workers.

local function key(...) return 'corpusmill:' .. table.concat({ ... }, ':') end
local function job_of(chunk) return string.match(chunk, '^[^/]*') end
local function count(name, queue, by) redis.call('HINCRBY', key('counters'), name .. ':' .. queue, by) end
local function holds(chunk, token) return redis.call('HGET', key('chunk', chunk), 'token') == token end

local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function make_ready(queue, chunk, ahead)
  local job = job_of(chunk)
  redis.call('ZADD', key('ready', queue, job), ahead and -1 or string.match(chunk, '%d+$'), chunk)
  if ahead then
    redis.call('ZADD', key('turns', queue), -1, job)
  else
    redis.call('ZADD', key('turns', queue), 'NX', 0, job)
  end
end

local function open(queue, chunk)
  local dead = redis.call('HEXISTS', key('job', job_of(chunk)), 'dead:' .. chunk) == 1
  if not dead and redis.call('SADD', key('open', queue), chunk) == 1 then
    make_ready(queue, chunk, false)
  end
end

local function close(queue, chunk)
  redis.call('SREM', key('open', queue), chunk)
  redis.call('ZREM', key('leases'), chunk)
  redis.call('DEL', key('chunk', chunk))
end

local function retry(queue, chunk)
  redis.call('ZREM', key('leases'), chunk)
  redis.call('HDEL', key('chunk', chunk), 'token', 'worker', 'since')
  count('retries', queue, 1)
  make_ready(queue, chunk, true)
end

local function bury(queue, chunk, reason)
  close(queue, chunk)
  redis.call('HSET', key('job', job_of(chunk)), 'dead:' .. chunk, reason)
  count('dead', queue, 1)
end

local function count_ready(queue)
  local ready = 0
  for _, job in ipairs(redis.call('ZRANGE', key('turns', queue), 0, -1)) do
    ready = ready + redis.call('ZCARD', key('ready', queue, job))
  end
  return ready
end

-- A busy worker takes nothing that another could want. And a chunk that was tried before runs
-- alone, so that it is clear which chunk a crash belongs to. `stages` is a JSON list of JOB/STAGE.
local function can_be_second(queue, job, stages)
  local chunk = redis.call('ZRANGE', key('ready', queue, job), 0, 0)[1]
  if not chunk or not string.find(stages, '"' .. string.match(chunk, '^(.*)%.') .. '"', 1, true) then
    return false
  end
  local others = redis.call('ZCOUNT', key('workers'), now(), '+inf') - 1
  return redis.call('EXISTS', key('chunk', chunk)) == 0 and count_ready(queue) >= others
end

local commands = {}

-- Opens the chunks from `first` up to `stop` that have not been offered before.
function commands.offer(job, store, queue, stage, first, stop)
  local offered = tonumber(redis.call('HGET', key('job', job), 'offered:' .. stage) or 0)
  for number = math.max(offered, tonumber(first)), tonumber(stop) - 1 do
    open(queue, job .. '/' .. stage .. '.' .. number)
  end
  redis.call('HSET', key('job', job), 'store', store, 'offered:' .. stage, math.max(offered, tonumber(stop)))
end

-- Opens a chunk that is known not to be done, even if it was offered before.
function commands.insist(queue, chunk, store)
  redis.call('HSET', key('job', job_of(chunk)), 'store', store)
  open(queue, chunk)
end

-- Jobs take turns, so that a small one is not starved behind a huge one.
function commands.claim(queue, store, worker, token, lease, second_of)
  for _, job in ipairs(redis.call('ZRANGE', key('turns', queue), 0, -1)) do
    if redis.call('HGET', key('job', job), 'store') == store then
      if second_of and not can_be_second(queue, job, second_of) then return false end
      local chunk = redis.call('ZPOPMIN', key('ready', queue, job))[1]
      if redis.call('EXISTS', key('ready', queue, job)) == 1 then
        redis.call('ZADD', key('turns', queue), redis.call('HINCRBY', key('counters'), 'turn', 1), job)
      else
        redis.call('ZREM', key('turns', queue), job)
      end
      if chunk then
        redis.call('ZADD', key('leases'), now() + lease, chunk)
        redis.call('HSET', key('chunk', chunk), 'queue', queue, 'token', token, 'worker', worker, 'since', now(),
          'mark', redis.call('HGET', key('job', job), 'mark') or '')
        return { chunk, redis.call('HGETALL', key('chunk', chunk)) }
      end
    end
  end
end

function commands.renew(chunk, token, lease)
  return holds(chunk, token) and redis.call('ZADD', key('leases'), now() + lease, chunk) and 1
end

function commands.note(chunk, token, field, value)
  return holds(chunk, token) and redis.call('HSET', key('chunk', chunk), field, value)
end

-- The worker that stored the result gives its rows. Its lease may be gone by then, since the
-- aggregator forgets a job as soon as it sees the last result.
function commands.commit(chunk, token, queue, rows)
  if rows then
    count('chunks', queue, 1)
    count('rows', queue, rows)
  end
  if not holds(chunk, token) then return false end
  close(queue, chunk)
  return 1
end

function commands.fail(chunk, token, queue, worker, reason, final)
  if not holds(chunk, token) then return false end
  if final == '1' then return bury(queue, chunk, reason) end
  redis.call('HINCRBY', key('chunk', chunk), 'failures', 1)
  redis.call('HSET', key('chunk', chunk), 'failed:' .. worker, 1)
  redis.call('HSETNX', key('chunk', chunk), 'failing', now())
  retry(queue, chunk)
end

function commands.reap()
  redis.call('ZREMRANGEBYSCORE', key('workers'), 0, now())
  for _, chunk in ipairs(redis.call('ZRANGEBYSCORE', key('leases'), 0, now())) do
    local queue = redis.call('HGET', key('chunk', chunk), 'queue')
    if not queue then
      redis.call('ZREM', key('leases'), chunk)
    elseif redis.call('HINCRBY', key('chunk', chunk), 'crashes', 1) >= MOST_CRASHES then
      bury(queue, chunk, 'Workers keep dying on this chunk. Look in their logs, and at their memory.')
    else
      retry(queue, chunk)
    end
  end
end

function commands.forget(job, ...)
  for _, queue in ipairs({ ... }) do
    for _, chunk in ipairs(redis.call('SMEMBERS', key('open', queue))) do
      if job_of(chunk) == job then close(queue, chunk) end
    end
    redis.call('DEL', key('ready', queue, job))
    redis.call('ZREM', key('turns', queue), job)
  end
  redis.call('DEL', key('job', job), key('trouble', job))
  redis.call('SREM', key('jobs'), job)
end

function commands.adopt(job, mark, ...)
  if redis.call('HGET', key('job', job), 'mark') ~= mark then commands.forget(job, ...) end
  redis.call('SADD', key('jobs'), job)
  redis.call('HSET', key('job', job), 'mark', mark)
end

function commands.withdraw(job, mark, ...)
  if (redis.call('HGET', key('job', job), 'mark') or '') == mark then commands.forget(job, ...) end
end

-- How many more tickets Celery's list, which has the queue's name, needs for the ready chunks.
function commands.tickets_wanted(queue, most)
  return math.min(count_ready(queue), tonumber(most)) - redis.call('LLEN', queue)
end

function commands.announce(worker, lifetime)
  redis.call('ZADD', key('workers'), now() + lifetime, worker)
end

function commands.workers()
  return redis.call('ZRANGEBYSCORE', key('workers'), now(), '+inf')
end

function commands.running()
  local rows = {}
  for _, chunk in ipairs(redis.call('ZRANGE', key('leases'), 0, -1)) do
    local held = redis.call('HMGET', key('chunk', chunk), 'queue', 'worker', 'since')
    if held[3] then table.insert(rows, { chunk, held[1], held[2], now() - held[3] }) end
  end
  return rows
end

return commands[ARGV[1]](unpack(ARGV, 2))
