"""Choosing the next token: greedily, by sampling or by beam search.

Every shape is fixed and nothing is read on the host, so a step can be a CUDA graph.
A sentence that is done may take further steps; its result must not change.
"""

import torch
from torch import Tensor

from corpusmill_workers.engine.echoes import CANDIDATES, Echoes
from corpusmill_workers.engine.randomness import RANGE, draw
from corpusmill_workers.engine.rules import Rules
from corpusmill_workers.engine.settings import MAX_BEAM, Search
from corpusmill_workers.engine.state import State
from corpusmill_workers.engine.transformer import Transformer

NUCLEUS_LIMIT = 1024  # Top-p without top-k looks at this many tokens, rather than sort them all.
REMEMBERED = 64  # The latest tokens, among which a repeat is noticed.
IMPOSSIBLE = -1e9


def choose(
    model: Transformer, rules: Rules, search: Search, state: State, echoes: Echoes, hidden: Tensor
) -> None:
    """Extend each hypothesis by a token, given its last hidden state."""
    scores, tokens = _candidates(model, rules, search, state, echoes, hidden)
    at_limit = state.position + 1 >= state.limit
    if rules.force_end:
        forced = at_limit.repeat_interleave(search.beam)
        tokens.masked_fill_(forced[:, None], rules.end)
        scores.masked_fill_(forced[:, None], IMPOSSIBLE)[:, 0].masked_fill_(forced, 0)
    if search.beam > 1:
        finished = _extend_beams(rules, state, scores, tokens, at_limit)
    else:
        state.token.copy_(tokens)
        state.score += scores.masked_fill_(state.done[:, None], 0)
        finished = at_limit | (tokens[:, 0] == rules.end)
    following = (state.position + 1)[:, None, None].expand(-1, search.beam, 1)
    state.history.scatter_(2, following, state.token[:, :, None].int())
    state.position += ~state.done
    state.done |= finished


def _candidates(
    model: Transformer, rules: Rules, search: Search, state: State, echoes: Echoes, hidden: Tensor
) -> tuple[Tensor, Tensor]:
    # Twice the beam, so that a full beam is left if the best ones all end here.
    count = 2 * search.beam if search.beam > 1 else 1
    weighed = (
        search.top_k if search.temperature else max(count, CANDIDATES if search.penalty else 1)
    )
    scores, tokens = _likeliest(model, rules, state, hidden, min(weighed, model.vocabulary_size))
    if search.penalty:
        rows = state.index, state.position[:, None], state.penalty[:, None]
        sentence, position, penalty = (each.repeat_interleave(search.beam, 0) for each in rows)
        scores = scores - penalty * echoes.count(
            sentence, state.history.flatten(0, 1), position, tokens
        )
    if search.temperature:
        uniform = (draw(state.position, state.key) + 0.5) / RANGE
        allowed = scores / state.temperature[:, None]  # The lane's own is 1.
        if rules.said_once is not None:
            allowed.masked_fill_(rules.said_once[tokens] & _were_said(tokens, state), IMPOSSIBLE)
        chosen = sample(allowed, search, uniform)
    elif search.penalty:
        chosen = scores.topk(count).indices
    else:
        return scores, tokens
    return scores.gather(1, chosen), tokens.gather(1, chosen)


def _likeliest(
    model: Transformer, rules: Rules, state: State, hidden: Tensor, count: int
) -> tuple[Tensor, Tensor]:
    """Log-probabilities and their tokens. A count of 0 gives the whole vocabulary, unsorted."""
    if 0 < count <= 2 * MAX_BEAM and not rules.depend_on_history:
        backend = model.decoder.backend
        return backend.best(model.head, hidden, count, rules.banned, rules.renormalise)
    scores = rules.forbid(
        model.head(hidden).float().log_softmax(-1),
        state.history.flatten(0, 1),
        state.position.repeat_interleave(state.score.shape[1]),
    )
    if not count:
        return scores, torch.arange(scores.shape[1], device=scores.device).expand_as(scores)
    values, tokens = scores.topk(count)
    return values, tokens


def _were_said(tokens: Tensor, state: State) -> Tensor:
    places = state.position[:, None] - torch.arange(REMEMBERED, device=tokens.device)
    said = state.history[:, 0].gather(1, places.clamp(min=0))
    said.masked_fill_(places <= state.origin[:, None], -1)  # The prompt does not count.
    return (tokens.int()[:, :, None] == said[:, None]).any(-1)


def sample(scores: Tensor, search: Search, uniform: Tensor) -> Tensor:
    """One token a row, by inverting the cumulative distribution at `uniform`."""
    weights = (scores / search.temperature).softmax(-1)
    tokens = None
    if search.top_k or search.top_p < 1:
        weights, tokens = weights.topk(min(search.top_k or NUCLEUS_LIMIT, weights.shape[1]))
        if search.top_k:
            weights = weights / weights.sum(-1, keepdim=True)
        if search.top_p < 1:
            weights = weights * (weights.cumsum(-1) - weights < search.top_p)
    cumulative = weights.cumsum(-1)
    choice = torch.searchsorted(cumulative, uniform[:, None] * cumulative[:, -1:])
    choice = choice.clamp_(max=weights.shape[1] - 1)
    return choice if tokens is None else tokens.gather(1, choice)


def _extend_beams(
    rules: Rules, state: State, scores: Tensor, tokens: Tensor, at_limit: Tensor
) -> Tensor:
    """The search of transformers' `generate`. Returns which sentences can no longer improve."""
    sentences, beam = state.score.shape
    count = scores.shape[1]
    totals, order = (scores + state.score.view(-1, 1)).view(sentences, -1).topk(count)
    tokens = tokens.view(sentences, -1).gather(1, order)
    first_row = torch.arange(sentences, device=order.device)[:, None] * beam
    parents = order // count + first_row
    ends = (tokens == rules.end) | at_limit[:, None]
    following = (state.position + 1)[:, None]
    penalty = (following - state.origin[:, None]).float() ** rules.length_penalty

    # Only a candidate that would have had a place in the beam may finish.
    finishing = ends[:, :beam] & ~state.done[:, None]
    ranked = (totals[:, :beam] / penalty).masked_fill_(~finishing, IMPOSSIBLE)
    top, winner = ranked.max(1, keepdim=True)
    improved = top > state.finished_scores[:, :1]
    hypothesis = state.history.flatten(0, 1).index_select(0, parents.gather(1, winner)[:, 0])
    hypothesis.scatter_(1, following, tokens.gather(1, winner).int())
    for kept, offered in (
        (state.best, hypothesis),
        (state.best_end[:, None], following),
        (state.best_score[:, None], totals.gather(1, winner)),
    ):
        kept.copy_(torch.where(improved, offered, kept))
    state.finished_scores.copy_(torch.cat([state.finished_scores, ranked], 1).topk(beam).values)

    running, order = (totals + ends * IMPOSSIBLE).topk(beam)
    state.score.copy_(running)
    state.token.copy_(tokens.gather(1, order))
    parents = parents.gather(1, order).view(-1)
    for table in (state.history.flatten(0, 1), state.lineage.flatten(0, 1)):
        table.copy_(table.index_select(0, parents))

    worst = state.finished_scores[:, -1]
    full = worst > IMPOSSIBLE / 2
    hopeless = running[:, 0] / penalty[:, 0] <= worst
    return at_limit | (full if rules.early_stopping else full & hopeless)
