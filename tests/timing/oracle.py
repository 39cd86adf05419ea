"""The timing rules at their plainest: a SimPy process for each pipe, and events for every step.

The fast engine must agree with this to the cycle. The two share only the models of L2 and HBM
and of L1's banks, which are functions of the order of their calls.
"""

from collections import defaultdict
from dataclasses import replace

import simpy

from ascendsim.isa.instruction import Pipe
from ascendsim.timing import steps
from ascendsim.timing.l1 import L1Banks
from ascendsim.timing.steps import Cause, CoreTimes, PipeTimes


class DeadlockError(Exception):
    pass


def run(programs, queue_depth, memory, folding=False):
    return [core.times() for core in simulate(programs, queue_depth, memory)]


def simulate(programs, queue_depth, memory):
    chip = Chip(memory)
    cores = [Core(chip, number, program, queue_depth) for number, program in enumerate(programs)]
    chip.env.run()
    if any(core.end_cycle is None for core in cores):
        raise DeadlockError
    return cores


def in_full(step):
    return replace(step.like, transfer=step.transfer) if isinstance(step, steps.Placed) else step


class Chip:
    def __init__(self, memory):
        self.env = simpy.Environment()
        self.memory = memory
        self.arrivals = defaultdict(list)
        self.counters = defaultdict(list)
        self.news = self.env.event()

    def turn(self, rank):
        """Fires in this cycle, after all that is local and all that is of a lower rank."""
        event = self.env.event()
        event._ok, event._value = True, None
        self.env.schedule(event, priority=2 + rank)
        return event

    def deliver(self, channel, sender):
        yield self.turn(0)
        arrivals = self.arrivals[channel]
        arrivals.append(sender)
        if set(channel.senders) <= set(arrivals):
            for each in channel.senders:
                arrivals.remove(each)
            for receiver in channel.receivers:
                self.counters[receiver, channel.name].append(self.env.now)
            self.news, news = self.env.event(), self.news
            news.succeed()


class Core:
    def __init__(self, chip, number, program, queue_depth):
        self.chip, self.env, self.number, self.program = chip, chip.env, number, program
        self.queues = {p: simpy.Store(self.env, queue_depth) for p in program.pipes if p != Pipe.S}
        self.flags = defaultdict(lambda: simpy.Store(self.env))
        self.l1 = L1Banks()
        self.unfinished = 0
        self.drained = None
        self.in_flight = {pipe: [] for pipe in program.pipes}
        self.active = {pipe: [] for pipe in program.pipes}  # (from, to)
        self.waits = {pipe: [] for pipe in program.pipes}  # (from, to, cause, site)
        self.lost = {pipe: [] for pipe in program.pipes}  # (cycles, cause, site), while active
        self.end_cycle = None
        self.env.process(self.scalar())
        for pipe in self.queues:
            self.env.process(self.pipe(pipe))

    def rank(self, pipe):
        return 1 + self.number * len(Pipe) + pipe

    def scalar(self):
        env, woken_by = self.env, ""
        yield env.timeout(self.program.start_cycle)
        while True:
            yield self.chip.turn(self.rank(Pipe.S))
            chunk = self.program.fetch(env.now, woken_by)
            if not chunk:
                break
            for step in map(in_full, chunk):
                self.active[Pipe.S].append((env.now, env.now + step.issue_cycles))
                yield env.timeout(step.issue_cycles)
                since, cause = env.now, None
                if step.pipe != Pipe.S:
                    self.unfinished += 1
                    yield self.queues[step.pipe].put(step)
                    cause = Cause.QUEUE_FULL
                elif step.kind in (steps.SET, steps.SIGNAL):
                    env.process(self.announce(step, []))
                elif step.kind == steps.WAIT:
                    yield self.flags[step.flag].get()
                    cause = Cause.FLAG_WAIT
                elif step.kind == steps.BARRIER:
                    yield from self.drain()
                    cause = Cause.BARRIER
                elif step.kind == steps.AWAIT:
                    woken_by = yield from self.take(Pipe.S, step.names)
                    cause = Cause.CROSS_CORE
                if env.now > since:
                    self.waits[Pipe.S].append((since, env.now, cause, step.site))
        yield from self.drain()
        self.end_cycle = env.now

    def take(self, pipe, names):
        while True:
            yield self.chip.turn(self.rank(pipe))
            counters = {name: self.chip.counters[self.number, name] for name in names}
            if raised := [name for name in names if counters[name]]:
                name = min(raised, key=lambda name: counters[name][0])
                counters[name].pop(0)
                return name
            yield self.chip.news

    def drain(self):
        if self.unfinished:
            self.drained = self.env.event()
            yield self.drained

    def finish(self, _=None):
        self.unfinished -= 1
        if not self.unfinished and self.drained:
            self.drained, drained = None, self.drained
            drained.succeed()

    def pipe(self, pipe):
        env = self.env
        while True:
            step = yield self.queues[pipe].get()
            since = env.now
            self.in_flight[pipe] = [work for work in self.in_flight[pipe] if not work.processed]
            if step.kind in (steps.SET, steps.SIGNAL):
                if (step.kind, pipe) == (steps.SET, Pipe.MTE2):
                    self.l1.announce(step.flag)
                env.process(self.announce(step, list(self.in_flight[pipe])))
            elif step.kind == steps.WAIT:
                yield self.flags[step.flag].get()
                if step.flag in self.l1.announced:
                    self.l1.learn(step.flag)
                self.waits[pipe].append((since, env.now, Cause.FLAG_WAIT, step.site))
            elif step.kind == steps.AWAIT:
                yield from self.take(pipe, step.names)
                self.waits[pipe].append((since, env.now, Cause.CROSS_CORE, step.site))
            elif step.kind == steps.BARRIER:
                yield env.all_of(self.in_flight[pipe])
            else:
                yield from self.work(pipe, step)
                continue
            self.finish()

    def work(self, pipe, step):
        env, cycles, latency, lost = self.env, step.cycles, step.latency, step.lost
        if step.kind == steps.TRANSFER:
            yield self.chip.turn(self.rank(pipe))
            cycles, contention, latency = self.chip.memory.serve(
                step.transfer, env.now, self.number
            )
            lost = [(Cause.MEMORY_CONTENTION, contention)]
            if step.l1_stall_cycles:
                self.l1.fill(step, env.now)
        elif step.kind == steps.L1_LOAD:
            lost = [(Cause.L1_BANK, self.l1.load(step, env.now))]
            cycles += lost[0][1]
        inside = [(amount, cause, site) for cause, site, amount in step.lost_inside]
        self.lost[pipe] += inside or [(amount, cause, step.site) for cause, amount in lost]
        self.active[pipe].append((env.now, env.now + cycles + latency))
        complete = env.timeout(cycles + latency)
        complete.callbacks.append(self.finish)
        self.in_flight[pipe].append(complete)
        yield env.timeout(cycles)

    def announce(self, step, earlier_work):
        if earlier_work:
            yield self.env.all_of(earlier_work)
        yield self.env.timeout(step.latency)
        if step.kind == steps.SET:
            yield self.flags[step.flag].put(None)
        else:
            yield from self.chip.deliver(step.channel, self.number)

    def times(self):
        """Counted cycle by cycle. A wait is no stall while earlier work is still under way."""
        pipes = {}
        for pipe in self.program.pipes:
            active = {cycle for begin, end in self.active[pipe] for cycle in range(begin, end)}
            stalls = [(cause, site, amount) for amount, cause, site in self.lost[pipe]]
            for begin, end, cause, site in self.waits[pipe]:
                stalls.append((cause, site, len(set(range(begin, end)) - active)))
            pipes[pipe] = PipeTimes(len(active))
            pipes[pipe].add_stalls(stalls)
        return CoreTimes(self.program.name, self.program.start_cycle, self.end_cycle, pipes)
